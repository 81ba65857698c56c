#include "falconet/data/predictions/handler.h"

#include <array>
#include <ranges>

#include "falconet/data/predictions/grasp_handler.h"
#include "falconet/data/predictions/instance_handler.h"

namespace falconet {
namespace {

constexpr InstanceHandler kInstanceHandler;
constexpr GraspHandler kGraspHandler;

constexpr auto kHandlers = std::to_array<PredictionHandlerEntry>({
    {Task::boxes, &kInstanceHandler},  // Also masks and keypoints.
    {Task::grasps, &kGraspHandler},
});

template <class Predicate>
const PredictionHandler& find_handler(const Predicate& matches) {
  for (const PredictionHandlerEntry& entry :
       kHandlers | std::views::drop(1) | std::views::reverse) {
    if (matches(entry)) return *entry.handler;
  }
  return *kHandlers.front().handler;
}

}  // namespace

double PredictionHandler::get_score_threshold(const std::vector<Prediction>& predictions,
                                              double model_threshold) const {
  if (!keeps_top_prediction() || predictions.empty()) return model_threshold;
  return std::min(model_threshold,
                  std::ranges::max_element(predictions, {}, &Prediction::score)->score);
}

std::span<const PredictionHandlerEntry> get_prediction_handlers() { return kHandlers; }

const PredictionHandler& get_prediction_handler(Task task) {
  return find_handler([&](const auto& entry) { return entry.task == task; });
}

const PredictionHandler& get_prediction_handler(const Dataset& dataset) {
  return find_handler([&](const auto& entry) { return dataset.has(entry.task); });
}

const PredictionHandler& get_prediction_handler(const Detection& detection) {
  return find_handler([&](const auto& entry) { return entry.handler->accepts(detection); });
}

const PredictionHandler& get_prediction_handler(const Prediction& prediction) {
  return find_handler([&](const auto& entry) { return entry.handler->accepts(prediction); });
}

}  // namespace falconet
