#include "falconet/data/datasets/tasks/boxes.h"

#include <algorithm>
#include <cmath>

#include "falconet/data/datasets/alignment_transform.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/json/json.h"

namespace falconet {
namespace {

class BoxTaskHandler final : public TaskHandler {
 public:
  bool has_ground_truth(const ImageRecord& image) const override {
    return !image.annotations.empty();
  }

  void transform_labels(ImageRecord& image, const AlignmentTransform& transform) const override {
    for (Annotation& annotation : image.annotations) {
      annotation.box = transform.apply(annotation.box);
      annotation.area *= transform.get_area_scale();
    }
  }

  /// Sorts the corners and clips the box to the image, which may leave it empty.
  std::optional<std::string> clean_field(Annotation& annotation,
                                         ImageSize image_size) const override {
    const Box original = annotation.box;
    const Box sorted = sort_corners(original);
    const Box box = annotation.box = clip(sorted, image_size);
    if (sorted.area() == 0) return "has zero area; dropped";
    if (box.area() == 0) return "is outside the image; dropped";
    if (looks_normalized(sorted) && sorted.area() < 1) {
      annotation.box = {};
      return "appears to be normalized to [0, 1], not in pixels; dropped";
    }

    constexpr double kTolerance = 0.5;  // In pixels. A smaller overflow is a rounding error.
    if (std::max(sorted.width() - box.width(), sorted.height() - box.height()) > kTolerance) {
      annotation.area = std::min(annotation.area, box.area());
      return "extends outside the image; clipped";
    }
    if (sorted != original) return "has swapped corners; reordered";
    if (box.width() <= 1 && box.height() <= 1) return "is a single pixel; kept";
    return std::nullopt;
  }

  std::string format_coco_field(const Annotation& annotation) const override {
    const Box& box = annotation.box;
    return fmt::format(R"("bbox":[{},{},{},{}],"area":{},"iscrowd":{:d}{})", box.x1, box.y1,
                       box.width(), box.height(), annotation.area, annotation.crowd,
                       annotation.difficult ? R"(,"difficult":true)" : "");
  }

  std::optional<std::string> drop_invalid_instances(ImageRecord& image) const override {
    std::erase_if(image.annotations, [](const Annotation& a) { return a.box.area() == 0; });
    return std::nullopt;  // clean_field has warned about each empty box.
  }

  void count_instances(const ImageRecord& image, std::span<Index> class_counts,
                       std::vector<double>& sizes) const override {
    for (const Annotation& annotation : image.annotations) {
      if (annotation.ignored()) continue;
      ++class_counts[annotation.label];
      sizes.push_back(std::sqrt(std::abs(annotation.box.area())));
    }
  }

  /// Each row has the fields of every task.
  std::vector<CocoRow> format_coco_rows(const ImageRecord& image) const override {
    std::vector<CocoRow> rows;
    for (const Annotation& annotation : image.annotations) {
      std::string& fields = rows.emplace_back(annotation.label).fields;
      for (const TaskHandler* handler : get_task_handlers()) {
        const std::string field = handler->format_coco_field(annotation);
        if (!field.empty()) fields.append(fields.empty() ? "" : ",").append(field);
      }
    }
    return rows;
  }
};

}  // namespace

const TaskHandler& get_box_task_handler() {
  static const BoxTaskHandler kHandler;
  return kHandler;
}

bool looks_normalized(const Box& box) {
  constexpr double kMaxValue = 1.01;  // Allows for rounding errors.
  return std::ranges::all_of(std::array{box.x1, box.y1, box.width(), box.height()},
                             [](double value) { return std::abs(value) <= kMaxValue; });
}

Box read_coco_box(const JsonValue& bbox) {
  const std::vector<double> values = bbox.as_coordinates();
  require(values.size() == 4, "bbox must be four numbers [x, y, width, height], but has {}",
          values.size());
  const auto [x, y, width, height] = std::array{values[0], values[1], values[2], values[3]};
  return {x, y, validate_coordinate(x + width, "bbox"), validate_coordinate(y + height, "bbox")};
}

}  // namespace falconet
