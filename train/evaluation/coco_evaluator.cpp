#include "falconet/train/evaluation/coco_evaluator.h"

#include <ranges>
#include <utility>

#include "falconet/data/masks/mask_patch.h"

namespace falconet {
namespace {

constexpr double kConfusionIou = 0.5;

/// True if `box` matches a crowd or difficult annotation, and so is not a false positive.
bool matches_ignored_annotation(const Box& box, const ImageRecord& record) {
  return std::ranges::any_of(record.annotations, [&](const Annotation& annotation) {
    return annotation.crowd ? intersection_area(box, annotation.box) >= kConfusionIou * box.area()
                            : annotation.difficult && iou(box, annotation.box) >= kConfusionIou;
  });
}

std::string format_count(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::unique_ptr<Evaluator> make_coco_evaluator(const Dataset& ground_truth, Task model_task,
                                               PredictionLists known_predictions) {
  bool predicts_masks = model_task == Task::masks;
  bool predicts_keypoints = model_task == Task::keypoints;
  for (const Prediction& prediction : std::views::join(known_predictions)) {
    predicts_masks |= prediction.mask.has_value();
    predicts_keypoints |= !prediction.joints.empty();
  }
  std::vector kinds{IouKind::box};
  if (predicts_masks && ground_truth.has_masks()) kinds.push_back(IouKind::mask);
  if (predicts_keypoints && ground_truth.has_keypoints()) kinds.push_back(IouKind::keypoints);
  return std::make_unique<CocoEvaluator>(ground_truth, kinds);
}

CocoEvaluator::CocoEvaluator(const Dataset& ground_truth, const std::vector<IouKind>& kinds)
    : Evaluator(ground_truth), boxes_(ground_truth.images.size()) {
  for (const IouKind kind : kinds) matchers_.emplace_back(ground_truth, kind);
}

void CocoEvaluator::process_image(Index image_index, const std::vector<Prediction>& predictions) {
  for (coco::DatasetMatcher& matcher : matchers_) matcher.match_image(image_index, predictions);
  std::vector<ScoredBox>& boxes = boxes_[image_index].emplace();
  boxes.reserve(predictions.size());
  for (const Prediction& prediction : predictions) {
    boxes.push_back({prediction.label, prediction.score, prediction.box});
  }
}

Scores CocoEvaluator::compute_metrics() const {
  constexpr std::array kFields{&Scores::bbox, &Scores::segm, &Scores::keypoints};  // By IouKind.
  Scores scores;
  for (const coco::DatasetMatcher& matcher : matchers_) {
    scores.*kFields[std::to_underlying(matcher.kind())] = coco::accumulate_scores(matcher);
  }
  return scores;
}

Matches CocoEvaluator::get_matches(Index image_index) const {
  Matches matches;
  for (const auto& [label, class_matches] : matchers_.back().get_matches(image_index)) {
    matches.ground_truth_count += class_matches.ground_truth_counts[coco::kAllAreas];
    for (const coco::MatchedDetection& detection : class_matches.detections) {
      const auto [true_positive, false_positive] = detection.get_outcome(coco::kAllAreas);
      if (true_positive[coco::kIou50Index] || false_positive[coco::kIou50Index]) {
        matches.predictions.push_back({detection.score, true_positive[coco::kIou50Index]});
      }
    }
  }
  return matches;
}

void CocoEvaluator::update_confusion_matrix(ConfusionMatrix& matrix, Index image_index,
                                            double threshold) const {
  const auto& predictions = boxes_[image_index];
  if (!predictions) return;
  const ImageRecord& record = ground_truth().images[image_index];
  std::vector<const Annotation*> unmatched_annotations;
  for (const Annotation& annotation : record.annotations) {
    if (!annotation.ignored()) unmatched_annotations.push_back(&annotation);
  }
  std::vector<const ScoredBox*> unmatched_predictions;
  for (const ScoredBox& prediction : *predictions) {
    if (prediction.score >= threshold) unmatched_predictions.push_back(&prediction);
  }
  std::ranges::stable_sort(unmatched_predictions, std::greater{}, &ScoredBox::score);

  for (const bool same_class_only : {true, false}) {
    for (const ScoredBox* prediction : std::exchange(unmatched_predictions, {})) {
      const auto compute_iou = [&](const Annotation* annotation) {
        if (same_class_only && annotation->label != prediction->label) return 0.0;
        return iou(annotation->box, prediction->box);
      };
      const auto best = std::ranges::max_element(unmatched_annotations, {}, compute_iou);
      if (best == unmatched_annotations.end() || compute_iou(*best) < kConfusionIou) {
        unmatched_predictions.push_back(prediction);
        continue;
      }
      ++matrix[{(*best)->label, prediction->label}];
      unmatched_annotations.erase(best);
    }
  }
  for (const Annotation* annotation : unmatched_annotations) {
    ++matrix[{annotation->label, kBackgroundLabel}];
  }
  for (const ScoredBox* prediction : unmatched_predictions) {
    if (matches_ignored_annotation(prediction->box, record)) continue;
    ++matrix[{kBackgroundLabel, prediction->label}];
  }
}

ReportText CocoEvaluator::get_report_text() const {
  constexpr std::array kOverlapNames{"a box IoU", "a mask IoU", "an OKS"};  // By IouKind.
  const std::string criterion =
      fmt::format("A true positive has {} of at least 0.5 with the ground truth.",
                  kOverlapNames[std::to_underlying(matchers_.back().kind())]);
  return {.match_criterion = criterion,
          .precision_recall_note =
              criterion + " Classes without ground truth in the validation set are omitted.",
          .confusion_matrix_note =
              "Boxes are matched at an IoU of 0.5. The last column counts unmatched ground truth "
              "(false negatives), and the last row unmatched predictions (false positives)."};
}

std::vector<PrecisionRecallCurve> CocoEvaluator::get_precision_recall_curves(
    const Scores& scores, const ErrorAnalysis& /*analysis*/) const {
  std::vector<PrecisionRecallCurve> curves;
  const auto add_curves = [&](std::string_view name, const std::optional<CocoScores>& metrics) {
    if (!metrics) return;
    for (const auto& [class_name, ap, ap50, precision50] : metrics->per_class) {
      curves.push_back({class_name, fmt::format("{} AP {:.3f}, AP50 {:.3f}", name, ap, ap50)});
      for (const auto& [recall_percent, precision] : std::views::enumerate(precision50)) {
        curves.back().points.push_back({static_cast<double>(recall_percent) / 100, precision});
      }
    }
  };
  add_curves("box", scores.bbox);
  add_curves("mask", scores.segm);
  add_curves("keypoint", scores.keypoints);
  return curves;
}

std::string CocoEvaluator::format_caption(const DetectionCounts& counts) const {
  return fmt::format("{}, {}, {}", format_count(counts.true_positives, "true positive"),
                     format_count(counts.false_positives, "false positive"),
                     format_count(counts.false_negatives(), "false negative"));
}

Overlay CocoEvaluator::make_overlay(const ImageRecord& record,
                                    const std::vector<Prediction>& predictions,
                                    const Scores& scores, const AffineTransform& transform,
                                    ImageSize thumbnail_size) const {
  const auto scale_keypoints = [&](Pose keypoints) {
    for (Keypoint& keypoint : keypoints) keypoint.at = transform(keypoint.at);
    return keypoints;
  };
  const auto scale_mask = [&](const Rle& mask) -> std::optional<Mask> {
    if (area(mask) == 0) return std::nullopt;
    const double scale = transform.x_axis.x;
    return warp_mask(make_mask_patch(mask, std::min(scale, 1.0)), transform,
                     PixelRect::from_size(thumbnail_size));
  };

  Overlay overlay;
  for (const Annotation& annotation : record.annotations) {
    Object object{annotation.label, transform(annotation.box), annotation.ignored()};
    if (scores.keypoints) object.pose = scale_keypoints(annotation.pose);
    if (scores.segm && annotation.segmentation) {
      object.mask = scale_mask(to_rle(*annotation.segmentation, record.size));
    }
    overlay.ground_truth.objects.push_back(std::move(object));
  }
  for (const Prediction& prediction : predictions) {
    Prediction scaled{prediction.label, prediction.score, transform(prediction.box)};
    scaled.joints = scale_keypoints(prediction.joints);
    if (const auto mask = prediction.mask.and_then(scale_mask)) {
      scaled.mask = paste_mask(*mask, thumbnail_size);
    }
    overlay.predictions.push_back(std::move(scaled));
  }
  return overlay;
}

}  // namespace falconet
