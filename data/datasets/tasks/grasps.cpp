#include "falconet/data/datasets/tasks/grasps.h"

#include <cmath>

#include "falconet/data/datasets/alignment_transform.h"
#include "falconet/data/datasets/tasks/boxes.h"
#include "falconet/data/io/json/json.h"
#include "falconet/data/transforms/pixel_rect.h"

namespace falconet {
namespace {

class GraspTaskHandler final : public TaskHandler {
 public:
  bool has_ground_truth(const ImageRecord& image) const override { return !image.grasps.empty(); }

  /// Validation then measures generalization to unseen objects.
  bool splits_by_object() const override { return true; }

  /// The opening, edge 0-1, gives the new angle.
  void transform_labels(ImageRecord& image, const AlignmentTransform& transform) const override {
    for (Grasp& grasp : image.grasps) {
      std::array<Point, 4> corners = get_corners(grasp);
      for (Point& corner : corners) corner = transform.apply(corner);
      const Point center = transform.apply(grasp.centre());
      const Point opening{corners[1].x - corners[0].x, corners[1].y - corners[0].y};
      grasp = {center.x, center.y, std::hypot(opening.x, opening.y),
               std::hypot(corners[2].x - corners[1].x, corners[2].y - corners[1].y),
               wrap_angle(to_degrees(std::atan2(opening.y, opening.x)))};
    }
  }

  std::optional<std::string> drop_invalid_instances(ImageRecord& image) const override {
    const std::size_t total_count = image.grasps.size();
    const std::size_t dropped_count = std::erase_if(image.grasps, [&](const Grasp& grasp) {
      return !is_valid(grasp) || !PixelRect::from_size(image.size).contains(grasp.centre());
    });
    if (dropped_count == 0) return std::nullopt;
    return fmt::format(
        "dropped {} of {} grasps, which have zero area or a center outside the {} x {} image",
        dropped_count, total_count, image.size.width, image.size.height);
  }

  void count_instances(const ImageRecord& image, std::span<Index> class_counts,
                       std::vector<double>& sizes) const override {
    for (const Grasp& grasp : image.grasps) {
      ++class_counts[0];
      sizes.push_back(std::sqrt(std::abs(grasp.w * grasp.h)));
    }
  }

  /// Each row has the grasp's axis-aligned bounding box, for other COCO tools, and the extension
  /// "grasp": {x, y, w, h, angle}.
  std::vector<CocoRow> format_coco_rows(const ImageRecord& image) const override {
    std::vector<CocoRow> rows;
    for (const Grasp& grasp : image.grasps) {
      const std::string box_fields = get_box_task_handler().format_coco_field(
          {.box = get_bounding_box(grasp), .area = grasp.w * grasp.h});
      rows.push_back({0, fmt::format(R"({},"grasp":{{"x":{},"y":{},"w":{},"h":{},"angle":{}}})",
                                     box_fields, grasp.x, grasp.y, grasp.w, grasp.h, grasp.angle)});
    }
    return rows;
  }

  bool read_coco_extension(const JsonValue& row, ImageRecord& image) const override {
    const std::optional<JsonValue> grasp = row.find("grasp");
    if (!grasp || !grasp->is_object()) return false;
    image.grasps.push_back(read_coco_grasp(*grasp));
    return true;
  }
};

}  // namespace

const TaskHandler& get_grasp_task_handler() {
  static const GraspTaskHandler kHandler;
  return kHandler;
}

Grasp read_coco_grasp(const JsonValue& object) {
  return {object["x"].as_coordinate(), object["y"].as_coordinate(), object["w"].as_coordinate(),
          object["h"].as_coordinate(), wrap_angle(object["angle"].as_number())};
}

}  // namespace falconet
