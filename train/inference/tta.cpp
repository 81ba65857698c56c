#include "falconet/train/inference/tta.h"

#include "falconet/data/io/limits.h"
#include "falconet/data/predictions/handler.h"
#include "falconet/data/transforms/preprocess.h"
#include "falconet/train/inference/tta_merge.h"

namespace falconet {
namespace {

constexpr std::size_t kMaxScaleCount = 16;
constexpr double kMinScale = 0.25;
constexpr double kMaxScale = 4;

/// Returns the detections of one view, in the coordinates of the original image.
std::vector<Detection> detect_in_view(const Detector& detector, const Scene& scene, double scale,
                                      bool flip) {
  Preprocessing preprocessing = detector.blueprint().preprocessing;
  preprocessing.image_size = static_cast<int>(std::lround(scale * preprocessing.image_size));
  ImageTransform transform = compute_resize_transform(scene.original_size(), preprocessing);
  if (flip) {
    transform.affine = transform.affine.then(
        AffineTransform::from_axis_aligned({{-1, 1.0 * transform.visible_region.width()}, {}}));
  }
  const Batch input = make_input(scene, preprocessing, transform);
  std::vector<Detection> detections =
      transform_detections(detector.model().detect(input).front(), transform.affine.inverse());
  if (flip) {
    get_prediction_handler(detector.blueprint().labels)
        .swap_left_right(detections, detector.categories());
  }
  return detections;
}

}  // namespace

void validate(const TtaOptions& options, const Detector& detector) {
  require_setting(!options.scales.empty() && options.scales.size() <= kMaxScaleCount,
                  "there are {} scales, but there must be from 1 to {}", options.scales.size(),
                  kMaxScaleCount);
  const Blueprint& blueprint = detector.blueprint();
  const double max_scale =
      std::min(kMaxScale, 1.0 * kMaxInputSize / blueprint.preprocessing.image_size);
  for (const double scale : options.scales) {
    require_setting(scale >= kMinScale && scale <= max_scale,
                    "a scale is {}, but must be from {} to {}", scale, kMinScale, max_scale);
  }
  if (options.flip) {
    get_prediction_handler(blueprint.labels).validate_flip(blueprint.labels, detector.categories());
  }
}

std::vector<Prediction> predict(const Detector& detector, const Scene& scene,
                                const TtaOptions& options) {
  if (options == TtaOptions{}) return detector.predict(scene);
  validate(options, detector);
  std::vector<std::vector<Detection>> detections_by_view;
  for (const double scale : options.scales) {
    detections_by_view.push_back(detect_in_view(detector, scene, scale, /*flip=*/false));
    if (options.flip) {
      detections_by_view.push_back(detect_in_view(detector, scene, scale, /*flip=*/true));
    }
  }
  return to_original_coordinates(merge_views(detections_by_view, detector.categories()), {},
                                 scene.original_size());
}

}  // namespace falconet
