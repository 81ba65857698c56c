#include "falconet/data/predictions/prediction.h"

#include "falconet/data/predictions/handler.h"

namespace falconet {

const Category& get_category(const Prediction& prediction,
                             const std::vector<Category>& categories) {
  require(prediction.label >= 0 && prediction.label < std::ssize(categories),
          "a prediction has label {}, but there are {} classes", prediction.label,
          categories.size());
  return categories[prediction.label];
}

std::vector<Detection> transform_detections(std::vector<Detection> detections,
                                            const AffineTransform& transform) {
  std::erase_if(detections, [](const Detection& detection) {
    return !get_prediction_handler(detection).is_valid(detection);
  });
  for (Detection& detection : detections) {
    get_prediction_handler(detection).apply_transform(detection, transform);
  }
  return detections;
}

std::vector<Prediction> to_original_coordinates(const std::vector<Detection>& detections,
                                                const Sample& sample, ImageSize original_size) {
  const AxisAlignedTransform input_to_original{{1 / sample.scale, sample.origin.x},
                                               {1 / sample.scale, sample.origin.y}};
  std::vector<Prediction> predictions;
  for (const Detection& detection :
       transform_detections(detections, AffineTransform::from_axis_aligned(input_to_original))) {
    std::optional<Prediction> prediction =
        get_prediction_handler(detection).make_prediction(detection, original_size);
    if (prediction) predictions.push_back(std::move(*prediction));
  }
  return predictions;
}

}  // namespace falconet
