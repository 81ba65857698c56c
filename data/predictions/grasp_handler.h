// Predictions of grasp rectangles.
#pragma once

#include "falconet/data/predictions/handler.h"

namespace falconet {

class GraspHandler final : public PredictionHandler {
 public:
  bool accepts(const Detection& detection) const override { return detection.grasp.has_value(); }
  bool accepts(const Prediction& prediction) const override { return prediction.grasp.has_value(); }

  bool is_valid(const Detection& detection) const override;
  void apply_transform(Detection& detection, const AffineTransform& transform) const override;
  /// Empty if the grasp's center is outside the image.
  std::optional<Prediction> make_prediction(const Detection& detection,
                                            ImageSize image_size) const override;

  /// Rotated IoU, or 0 if the angles differ by more than 30 degrees.
  double compute_similarity(const Detection& a, const Detection& b,
                            const Category& category) const override;
  void interpolate(Detection& mean, const Detection& other, double weight) const override;

  /// A robot needs a grasp for every image.
  bool has_sidecars() const override { return true; }
  bool keeps_top_prediction() const override { return true; }
  bool has_3d_poses() const override { return true; }
  void add_3d_poses(std::vector<Prediction>& predictions, const DepthMap& depth,
                    const Camera& camera) const override;

  /// Keys: x, y, w, h, angle and, where present, pose.
  nlohmann::json make_row(const Prediction& prediction, const Category& category) const override;
  /// Throws unless the row is a grasp.
  std::optional<Prediction> parse_row(const JsonValue& row, const ImageRecord& record,
                                      const std::vector<Category>& categories,
                                      bool area_from_mask) const override;

  /// The best grasp is thick, with red jaws, green sides and its score. The other grasps are thin,
  /// with blue jaws.
  void draw_predictions(Image& image, const std::vector<Prediction>& predictions,
                        const std::vector<Category>& categories) const override;
  void draw_ground_truth(Image& image, const Sample& sample,
                         const std::vector<Category>& categories) const override;
};

}  // namespace falconet
