// The records that every reader produces. Coordinates are in pixels, after the EXIF orientation is
// applied.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "falconet/core/structures/batch.h"
#include "falconet/data/io/image.h"
#include "falconet/data/masks/polygon.h"
#include "falconet/data/masks/rle.h"
#include "falconet/data/rgbd/depth.h"

namespace falconet {

/// An instance mask, as the annotation file encodes it. Polygons are rasterized on demand.
using Segmentation = std::variant<std::vector<Polygon>, Rle>;

Rle to_rle(const Segmentation& segmentation, ImageSize size);

/// A ground-truth instance.
struct Annotation {
  int label = 0;  ///< An index into Dataset::categories.
  Box box;
  bool crowd = false;      ///< COCO's `iscrowd`: one region that covers many instances.
  bool difficult = false;  ///< VOC's `difficult`: neither a true positive nor a false negative.
  double area = 0;         ///< Selects COCO's area range: small, medium or large.
  std::optional<Segmentation> segmentation;
  Pose pose;  ///< Keypoints in the order of the category's skeleton, or empty.

  bool ignored() const { return crowd || difficult; }
};

struct ImageRecord {
  Index id = 0;
  std::string file_name;  ///< The name in the annotation file, with forward slashes.
  Path path;
  ImageSize size;  ///< 0 x 0 if the annotations omit it and the image has not been opened.
  std::vector<Annotation> annotations;
  std::shared_ptr<const Image> pixels;  ///< Replaces `path` in synthetic data.
  std::vector<Grasp> grasps;
  std::optional<std::string> object_id;  ///< Shared by all views of one physical object.
  std::optional<Path> depth_path;
  std::optional<Path> cloud_path;
  std::shared_ptr<const DepthMap> depth;  ///< Replaces `depth_path` in synthetic data.
  std::string
      string_id;  ///< The annotation file's id if that is not an integer; `id` is generated.

  /// The number of ground-truth instances of all tasks, including crowds.
  Index instance_count() const { return std::ssize(annotations) + std::ssize(grasps); }

  bool has_cloud() const { return cloud_path.has_value(); }
  bool has_depth() const { return depth || depth_path || cloud_path; }
};

/// A warning about the input. The message states the defect and how it was handled.
struct Problem {
  Path file;
  std::string message;
};

struct Dataset {
  Path source;
  std::vector<Category> categories;
  std::vector<ImageRecord> images;
  std::vector<Problem> problems;
  std::string format;                ///< A value of `--format`; empty for synthetic data.
  bool has_user_oks_sigmas = false;  ///< True if `data.spreads` replaced the default OKS sigmas.
  /// True if the dataset was read for evaluation, but is not named as a validation or test split.
  bool may_be_training_data = false;

  /// True if any image has ground truth for `task`.
  bool has(Task task) const;
  bool has_masks() const { return has(Task::masks); }
  bool has_keypoints() const { return has(Task::keypoints); }
  bool has_grasps() const { return has(Task::grasps); }

  /// The entries of kTaskNames for which the dataset has ground truth.
  std::vector<std::string> get_task_names() const;

  /// True if every image has a depth map, or a point cloud from which to compute one.
  bool has_depth() const;

  /// True if every image has a point cloud.
  bool has_clouds() const;
};

/// The only category of a grasp dataset.
inline Category make_grasp_category() { return {1, "grasp"}; }

/// Throws unless `dataset` has usable ground truth for `task`. The message names `model_name`.
void require_labels(const Dataset& dataset, Task task, std::string_view model_name);

/// Throws unless `size`, the size of the decoded file, equals record.size.
void require_record_size(const ImageRecord& record, ImageSize size);

Image load_image(const ImageRecord& record);

/// The form in which class names are compared: equal for spellings that look the same.
std::string normalize_class_name(std::string_view name);

/// The index of the category that has the name of `query`, or else an equivalent name. The id
/// breaks ties.
std::optional<int> find_label(const std::vector<Category>& categories, const Category& query);

}  // namespace falconet
