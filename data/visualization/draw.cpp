#include "falconet/data/visualization/draw.h"

#include "falconet/data/predictions/handler.h"

namespace falconet {

Image draw_predictions(Image image, const std::vector<Prediction>& predictions,
                       const std::vector<Category>& categories) {
  for (const auto& [task, handler] : get_prediction_handlers()) {
    std::vector<Prediction> task_predictions;
    for (const Prediction& prediction : predictions) {
      if (&get_prediction_handler(prediction) == handler) task_predictions.push_back(prediction);
    }
    handler->draw_predictions(image, task_predictions, categories);
  }
  return image;
}

Image draw_ground_truth(Image image, const Sample& sample,
                        const std::vector<Category>& categories) {
  for (const auto& [task, handler] : get_prediction_handlers()) {
    handler->draw_ground_truth(image, sample, categories);
  }
  return image;
}

}  // namespace falconet
