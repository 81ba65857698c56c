// The types that data/ and models/ share: a model's input batch and its output detections.
// Coordinates are in pixels of the network input.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "falconet/core/structures/decode_options.h"
#include "falconet/core/structures/geometry.h"
#include "falconet/core/structures/grasp.h"
#include "falconet/core/structures/keypoints.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// An object class, as named in the annotations. A `label` is an index into a list of categories.
struct Category {
  Index id = 0;
  std::string name;
  Skeleton skeleton;  ///< Empty unless the class has keypoints.

  bool operator==(const Category&) const = default;
};

/// The skeleton shared by the categories that have keypoints, or an empty one. Throws if their
/// skeletons differ.
Skeleton get_shared_skeleton(const std::vector<Category>& categories);

/// A grid of values from 0 to 1 stretched over `frame`; outside the frame the mask is 0.
/// A ground-truth mask has one cell per pixel or is a mini-mask; a predicted mask has the mask
/// head's resolution.
struct Mask {
  Box frame;
  ImageSize grid;
  std::vector<float> values;  ///< Row-major.
};

/// A ground-truth instance.
struct Object {
  int label = 0;
  Box box;
  bool crowd = false;  ///< Neither a positive nor background.
  std::optional<Mask> mask;
  Pose pose;
  double area = 0;    ///< The scale that normalizes distances in OKS.
  double weight = 1;  ///< Loss weight: the class weight times the mixup coefficient.
};

/// The ground truth that a model trains on. Masks and keypoints also have boxes.
enum class Task { boxes, masks, keypoints, grasps };
inline constexpr std::array<std::string_view, 4> kTaskNames{"boxes", "masks", "joints", "grasps"};

/// One image of a batch. It fills the top-left `size` of its slice of Batch::pixels; the rest is
/// padding.
struct Sample {
  ImageSize size;
  double scale = 1;  ///< Input pixels per pixel of the original image.
  std::vector<Object> objects;
  std::vector<Grasp> grasps;
  Point origin;  ///< The point of the original image at the input's top-left, unless augmented.
};

struct Batch {
  Tensor pixels;  ///< [N, H, W, 3 x streams], normalized, padded with 0.
  std::vector<Sample> samples;
  double min_score = 0;  ///< The caller discards lower scores, so a model may skip them.
};

struct Detection {
  int label = 0;
  double score = 0;
  Box box;
  std::optional<Mask> mask;
  std::optional<Grasp> grasp;  ///< If set, `box` is ignored.
  Polygon polygon;             ///< If not empty, the mask is this polygon, filled.
  Pose pose;
};

/// An input modality, rendered as a three-channel image.
enum class Stream {
  rgb,
  depth,        ///< Depth, in the jet colormap.
  cloud_color,  ///< The point cloud's color field, in the jet colormap.
  normals,      ///< Surface normals, computed from depth.
  rgd,          ///< Red, green, and depth in place of blue.
};

/// Which side of an image is scaled to the image size.
enum class FitSide { longer, shorter };

/// How an image becomes a network input. It is saved with the model.
struct Preprocessing {
  static constexpr int kSizeMultiple = 32;  ///< Inputs are padded to a multiple of this.
  static constexpr std::array<float, 3> kMean{0.485F, 0.456F, 0.406F};  ///< ImageNet's.
  static constexpr std::array<float, 3> kStd{0.229F, 0.224F, 0.225F};

  int image_size = 320;
  FitSide fit = FitSide::longer;
  double max_aspect = 5.0 / 3;  ///< With FitSide::shorter, the maximum longer side over image_size.
  bool square = false;          ///< Pad to a square, and count the padding as part of the image.
  /// Unless 0, the input is the centered square whose side is this fraction of the shorter side.
  double crop = 0;
  std::vector<Stream> streams{Stream::rgb};  ///< In the order of their channels.
  DecodeOptions decoding;

  bool needs_cloud() const { return std::ranges::contains(streams, Stream::cloud_color); }
  bool needs_depth() const {
    return std::ranges::any_of(
        streams, [](Stream s) { return s != Stream::rgb && s != Stream::cloud_color; });
  }
};

}  // namespace falconet
