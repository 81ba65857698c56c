// Predictions of object instances: a box, with an optional mask and keypoints. The geometry is in
// instance_handler.cpp, the COCO result rows in instance_rows.cpp, and the drawing in
// instance_drawing.cpp.
#pragma once

#include "falconet/data/predictions/handler.h"

namespace falconet {

class InstanceHandler final : public PredictionHandler {
 public:
  bool accepts(const Detection& /*detection*/) const override { return true; }
  bool accepts(const Prediction& /*prediction*/) const override { return true; }

  bool is_valid(const Detection& detection) const override;
  void apply_transform(Detection& detection, const AffineTransform& transform) const override;
  std::optional<Prediction> make_prediction(const Detection& detection,
                                            ImageSize image_size) const override;

  /// OKS for detections with keypoints, and box IoU otherwise.
  double compute_similarity(const Detection& a, const Detection& b,
                            const Category& category) const override;
  void interpolate(Detection& mean, const Detection& other, double weight) const override;
  void validate_flip(Task task, const std::vector<Category>& categories) const override;
  void swap_left_right(std::vector<Detection>& detections,
                       const std::vector<Category>& categories) const override;

  /// Keys: category_id, category, bbox and, where present, segmentation and keypoints.
  nlohmann::json make_row(const Prediction& prediction, const Category& category) const override;
  /// The class is looked up by `category`, or by `category_id` if the row has no `category`.
  std::optional<Prediction> parse_row(const JsonValue& row, const ImageRecord& record,
                                      const std::vector<Category>& categories,
                                      bool area_from_mask) const override;

  /// Translucent masks, boxes, skeletons and "name 0.93" labels, with the highest score on top.
  void draw_predictions(Image& image, const std::vector<Prediction>& predictions,
                        const std::vector<Category>& categories) const override;
  /// A label shows the instance's loss weight if it is below 1. Ignored instances are gray.
  void draw_ground_truth(Image& image, const Sample& sample,
                         const std::vector<Category>& categories) const override;
};

}  // namespace falconet
