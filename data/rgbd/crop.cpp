#include "falconet/data/rgbd/crop.h"

#include "falconet/core/base/quantile.h"
#include "falconet/data/io/limits.h"

namespace falconet {

double enclosing_crop(const Dataset& train) {
  constexpr double kCoverage = 0.99;
  constexpr double kMargin = 1.05;
  std::vector<double> min_crops;  // The smallest crop that contains each grasp.
  for (const ImageRecord& image : train.images) {
    const auto [width, height] = image.size;
    for (const Grasp& grasp : image.grasps) {
      const Box box = get_bounding_box(grasp);
      const double crop_size = std::max(
          {width - 2 * box.x1, 2 * box.x2 - width, height - 2 * box.y1, 2 * box.y2 - height});
      min_crops.push_back(crop_size / std::min(width, height));
    }
  }
  if (min_crops.empty()) return 0;
  const double crop = std::ceil(100 * kMargin * quantile(min_crops, kCoverage)) / 100;
  return crop <= 1 ? std::max(crop, kMinCrop) : 0;
}

}  // namespace falconet
