#include "falconet/train/engine/dataset_statistics.h"

#include "falconet/core/base/quantile.h"
#include "falconet/data/rgbd/crop.h"

namespace falconet {
namespace {

/// At least 1, because annotations can be read without their images.
int get_longer_side(const ImageRecord& image) {
  return std::max({image.size.width, image.size.height, 1});
}

/// The median of (longer side of a box) / (longer side of its image).
double compute_relative_object_size(const Dataset& data) {
  std::vector<double> sizes;
  for (const ImageRecord& image : data.images) {
    for (const Annotation& annotation : image.annotations) {
      if (annotation.ignored()) continue;
      sizes.push_back(std::max(annotation.box.width(), annotation.box.height()) /
                      get_longer_side(image));
    }
  }
  return sizes.empty() ? 1 : quantile(sizes, 0.5);
}

/// The lower quartile over classes of the median of sqrt(box area) / (longer side of the image).
double compute_small_class_size(const Dataset& data) {
  std::map<int, std::vector<double>> sizes_by_class;
  for (const ImageRecord& image : data.images) {
    for (const Annotation& annotation : image.annotations) {
      if (annotation.ignored()) continue;
      sizes_by_class[annotation.label].push_back(std::sqrt(annotation.box.area()) /
                                                 get_longer_side(image));
    }
  }
  std::vector<double> medians;
  medians.reserve(sizes_by_class.size());
  for (auto& [label, sizes] : sizes_by_class) medians.push_back(quantile(sizes, 0.5));
  return medians.empty() ? 1 : quantile(medians, 0.25);
}

int compute_median_image_size(const Dataset& data) {
  std::vector<int> sides;
  sides.reserve(data.images.size());
  for (const ImageRecord& image : data.images) sides.push_back(get_longer_side(image));
  return sides.empty() ? 0 : static_cast<int>(quantile(sides, 0.5));
}

/// An evenly spaced sample of the annotated poses.
std::vector<Pose> sample_poses(const Dataset& data) {
  constexpr Index kMaxSampleSize = 5000;
  std::vector<const Pose*> all_poses;
  for (const ImageRecord& image : data.images) {
    for (const Annotation& annotation : image.annotations) {
      if (!annotation.ignored() && !annotation.pose.empty()) all_poses.push_back(&annotation.pose);
    }
  }
  const Index count = std::min(std::ssize(all_poses), kMaxSampleSize);
  std::vector<Pose> poses(count);
  for (Index i = 0; i < count; ++i) poses[i] = *all_poses[i * std::ssize(all_poses) / count];
  return poses;
}

}  // namespace

Index count_max_objects(const Dataset& data) {
  Index max_count = 0;
  for (const ImageRecord& image : data.images) {
    max_count = std::max<Index>(max_count,
                                std::ranges::count(image.annotations, false, &Annotation::crowd));
  }
  return max_count;
}

DatasetStatistics compute_dataset_statistics(const Splits& data) {
  return {.has_masks = data.train.has_masks(),
          .has_depth = data.train.has_depth() && data.val.has_depth(),
          .has_clouds = data.train.has_clouds() && data.val.has_clouds(),
          .enclosing_crop = enclosing_crop(data.train),
          .object_size = compute_relative_object_size(data.train),
          .small_class_size = compute_small_class_size(data.train),
          .median_image_size = compute_median_image_size(data.train),
          .max_object_count = std::max(count_max_objects(data.train), count_max_objects(data.val)),
          .poses = sample_poses(data.train)};
}

}  // namespace falconet
