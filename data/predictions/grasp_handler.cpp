#include "falconet/data/predictions/grasp_handler.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "falconet/data/datasets/tasks/grasps.h"
#include "falconet/data/io/json/json.h"
#include "falconet/data/predictions/grasp_predictions.h"
#include "falconet/data/predictions/instance_handler.h"
#include "falconet/data/transforms/labels/grasp_transform.h"
#include "falconet/data/visualization/primitives.h"

namespace falconet {
namespace {

constexpr double kMaxMergeAngle = 30;  // Degrees.

struct GraspStyle {
  RgbColor jaw_color;
  RgbColor side_color;
  int jaw_width;  ///< Multiple of the image's line width.
  int side_width;
};
constexpr GraspStyle kBestGraspStyle{{255, 32, 32}, {40, 230, 70}, 4, 2};
constexpr GraspStyle kDefaultGraspStyle{{30, 100, 255}, {175, 205, 235}, 2, 1};

void draw_grasp(Image& image, const Grasp& grasp, const GraspStyle& style) {
  if (!is_valid(grasp)) return;
  const int line_width = get_line_width(image);
  const auto [a, b, c, d] = get_corners(grasp);
  draw_line(image, a, b, line_width * style.side_width, style.side_color);
  draw_line(image, c, d, line_width * style.side_width, style.side_color);
  draw_line(image, b, c, line_width * style.jaw_width, style.jaw_color);
  draw_line(image, d, a, line_width * style.jaw_width, style.jaw_color);
}

}  // namespace

// A grasp detection is an instance whose box is the bounding box of the grasp rectangle, so
// InstanceHandler converts the other fields.

bool GraspHandler::is_valid(const Detection& detection) const {
  if (!falconet::is_valid(*detection.grasp)) return false;
  Detection instance = detection;
  instance.box = get_bounding_box(*detection.grasp);
  return InstanceHandler().is_valid(instance);
}

void GraspHandler::apply_transform(Detection& detection, const AffineTransform& transform) const {
  InstanceHandler().apply_transform(detection, transform);
  detection.grasp = transform_grasp(*detection.grasp, transform);
  detection.box = get_bounding_box(*detection.grasp);
}

std::optional<Prediction> GraspHandler::make_prediction(const Detection& detection,
                                                        ImageSize image_size) const {
  if (!PixelRect::from_size(image_size).contains(detection.grasp->centre())) return std::nullopt;
  std::optional<Prediction> prediction = InstanceHandler().make_prediction(detection, image_size);
  if (prediction) prediction->grasp = detection.grasp;
  return prediction;
}

double GraspHandler::compute_similarity(const Detection& a, const Detection& b,
                                        const Category& /*category*/) const {
  return compute_angle_difference(*a.grasp, *b.grasp) <= kMaxMergeAngle ? iou(*a.grasp, *b.grasp)
                                                                        : 0;
}

void GraspHandler::interpolate(Detection& mean, const Detection& other, double weight) const {
  InstanceHandler().interpolate(mean, other, weight);
  Grasp& grasp = *mean.grasp;
  const Grasp& other_grasp = *other.grasp;
  for (const auto field : {&Grasp::x, &Grasp::y, &Grasp::w, &Grasp::h}) {
    grasp.*field += weight * (other_grasp.*field - grasp.*field);
  }
  // The angle has a period of 180 degrees, so take the shorter rotation.
  grasp.angle =
      wrap_angle(grasp.angle + weight * std::remainder(other_grasp.angle - grasp.angle, 180));
}

void GraspHandler::add_3d_poses(std::vector<Prediction>& predictions, const DepthMap& depth,
                                const Camera& camera) const {
  predictions = with_poses(std::move(predictions), depth, camera);
}

nlohmann::json GraspHandler::make_row(const Prediction& prediction,
                                      const Category& /*category*/) const {
  const auto [x, y, w, h, angle] = *prediction.grasp;
  nlohmann::json row{{"x", x}, {"y", y}, {"w", w}, {"h", h}, {"angle", angle}};
  if (const std::optional<GraspPose>& pose = prediction.pose) {
    row["pose"] = {{"position", pose->position},
                   {"approach", pose->approach},
                   {"closing_axis", pose->closing_axis},
                   {"opening", pose->opening}};
  }
  return row;
}

std::optional<Prediction> GraspHandler::parse_row(const JsonValue& row,
                                                  const ImageRecord& /*record*/,
                                                  const std::vector<Category>& /*categories*/,
                                                  bool /*area_from_mask*/) const {
  const Grasp grasp = read_coco_grasp(row);
  return Prediction{
      .score = row["score"].as_number(), .box = get_bounding_box(grasp), .grasp = grasp};
}

void GraspHandler::draw_predictions(Image& image, const std::vector<Prediction>& predictions,
                                    const std::vector<Category>& /*categories*/) const {
  const Prediction* best = find_best_grasp(predictions);
  if (best == nullptr) return;
  for (const Prediction& prediction : predictions) {
    draw_grasp(image, *prediction.grasp, kDefaultGraspStyle);
  }
  const int line_width = get_line_width(image);
  const Box padded_bounds = PixelRect::from_size(image.size)
                                .get_overlapping_pixels(get_bounding_box(*best->grasp),
                                                        line_width * kBestGraspStyle.jaw_width)
                                .box();
  draw_label(image, fmt::format("{:.2f}", best->score), padded_bounds, line_width,
             kBestGraspStyle.side_color);
  draw_grasp(image, *best->grasp, kBestGraspStyle);
}

void GraspHandler::draw_ground_truth(Image& image, const Sample& sample,
                                     const std::vector<Category>& /*categories*/) const {
  for (const Grasp& grasp : sample.grasps) draw_grasp(image, grasp, kDefaultGraspStyle);
}

}  // namespace falconet
