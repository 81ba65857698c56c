#include "falconet/data/formats/labelme/labelme_shapes.h"

#include <yaml-cpp/binary.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/formats/annotations.h"
#include "falconet/data/io/limits.h"
#include "falconet/data/masks/components.h"
#include "falconet/data/masks/instances.h"

namespace falconet {
namespace {

using GroupId = std::optional<std::string>;

struct PointShape {
  std::string name;
  GroupId group_id;
  Keypoint keypoint;
};

/// The shapes of one instance. Its mask is the union of `polygons` and `mask_spans`.
struct ShapeGroup {
  std::string class_name;
  GroupId group_id;
  std::vector<Polygon> polygons;
  std::vector<PixelSpan> mask_spans;
  bool has_rectangle = false;
  std::optional<Box> bounds;  ///< Contains the mask. Empty until the group has a shape.
  std::vector<PointShape> points;

  /// A single rectangle is a bounding box, not a mask.
  bool is_box() const { return has_rectangle && polygons.size() == 1 && mask_spans.empty(); }

  void extend_bounds(const Box& box) {
    bounds = expand_to_include(expand_to_include(bounds.value_or(box), {box.x1, box.y1}),
                               {box.x2, box.y2});
  }

  void add_polygon(Polygon polygon) {
    extend_bounds(get_bounding_box(polygon));
    polygons.push_back(std::move(polygon));
  }
};

Polygon read_shape_points(const JsonValue& shape) {
  Polygon points;
  for (const JsonValue& point : shape["points"].items()) {
    const std::vector<double> xy = point.as_coordinates();
    require(xy.size() == 2, "a point must be [x, y], but has {} values", xy.size());
    points.push_back({xy[0], xy[1]});
  }
  return points;
}

/// The size that the file states, or else that of the image.
ImageSize resolve_image_size(ImageRecord& record) {
  if (record.size == ImageSize{}) record.size = read_image_size(record.path);
  return record.size;
}

/// Appends the pixels of `mask`, translated by (left, top) and clipped to the image.
void append_spans(const Rle& mask, Index left, Index top, ImageSize image_size,
                  std::vector<PixelSpan>& spans) {
  for_each_column_run(mask, [&](Index x, Index y1, Index y2) {
    if (left + x < 0 || left + x >= image_size.width) return;
    const auto to_pixel_index = [&](Index y) {  // Column-major, as in an RLE.
      return (left + x) * image_size.height + std::clamp<Index>(top + y, 0, image_size.height);
    };
    spans.push_back({to_pixel_index(y1), to_pixel_index(y2)});
  });
}

/// The union of `mask` and `spans`.
Rle add_spans(const Rle& mask, std::vector<PixelSpan> spans) {
  append_spans(mask, 0, 0, mask.size, spans);
  return rle_from_spans(mask.size, std::move(spans));
}

Rle rasterize_group(const ShapeGroup& group, ImageSize image_size) {
  return add_spans(rasterize(group.polygons, image_size), group.mask_spans);
}

/// Returns false if `shape` has zero area.
bool add_shape(const JsonValue& shape, std::string_view type, ImageRecord& record,
               ShapeGroup& group) {
  const Polygon points = read_shape_points(shape);
  if (points.size() < 2) return false;
  const Point first = points[0];
  if (type == "rectangle") {
    group.add_polygon(get_corners(get_bounding_box(points)));
    group.has_rectangle = true;
  } else if (type == "circle") {  // The center, then a point on the circle.
    const double radius = std::hypot(points[1].x - first.x, points[1].y - first.y);
    group.add_polygon(make_ellipse(first, radius, radius));
  } else if (type == "mask") {  // A base64 PNG, whose top-left pixel is at the first point.
    const std::vector<unsigned char> png = YAML::DecodeBase64(shape["mask"].as_string());
    for (const Rle& mask : decode_instances({png.begin(), png.end()})) {
      append_spans(mask, static_cast<Index>(first.x), static_cast<Index>(first.y),
                   resolve_image_size(record), group.mask_spans);
      group.extend_bounds(
          {first.x, first.y, first.x + mask.size.width, first.y + mask.size.height});
    }
  } else if (type == "line" || type == "linestrip" || type == "points") {
    return false;
  } else {
    require(type == "polygon" || type == "oriented_rectangle" || type == "rotation",
            "unknown LabelMe shape_type {}", quote_json(truncate_text(type)));
    if (points.size() < 3) return false;
    group.add_polygon(points);
  }
  return true;
}

/// Subtracts `hole` from each mask that it overlaps: mask - hole = not (not mask or hole).
void erase_hole(const ShapeGroup& hole, ImageSize image_size, std::span<ShapeGroup> groups) {
  const Rle hole_mask = rasterize_group(hole, image_size);
  const Box hole_box = get_bounding_box(hole_mask);
  std::vector<PixelSpan> hole_spans;
  append_spans(hole_mask, 0, 0, image_size, hole_spans);
  for (ShapeGroup& group : groups) {
    if (group.is_box() || intersection_area(group.bounds.value_or(Box{}), hole_box) == 0) continue;
    const Rle mask = rasterize_group(group, image_size);
    if (intersection_area(mask, hole_mask) == 0) continue;
    group.polygons.clear();
    group.mask_spans.clear();
    append_spans(invert_mask(add_spans(invert_mask(mask), hole_spans)), 0, 0, image_size,
                 group.mask_spans);
  }
}

PointShape read_point_shape(const JsonValue& shape, std::string name, GroupId group_id) {
  const Polygon points = read_shape_points(shape);
  require(points.size() == 1, "a shape of type point has {} points, expected 1", points.size());
  const std::optional<JsonValue> flags = shape.find("flags");
  const bool is_occluded = flags && flags->is_object() && flags->get_flag("occluded");
  return {std::move(name),
          std::move(group_id),
          {points[0], is_occluded ? Visibility::occluded : Visibility::visible}};
}

/// The group of `point`, or nullptr if there is none or more than one. The box decides among the
/// groups that share a group_id.
ShapeGroup* find_point_group(const PointShape& point, Task task, std::vector<ShapeGroup>& groups) {
  std::vector<ShapeGroup*> candidates;
  for (ShapeGroup& group : groups) {
    if (!point.group_id || group.group_id == point.group_id) candidates.push_back(&group);
  }
  if (task != Task::keypoints && (!point.group_id || candidates.empty())) return nullptr;
  if (candidates.empty()) return &groups.emplace_back("object", point.group_id);
  if (!point.group_id || candidates.size() > 1) {
    std::erase_if(candidates, [&](const ShapeGroup* group) {
      if (!group->bounds) return group->group_id != point.group_id;
      return expand_to_include(*group->bounds, point.keypoint.at) != *group->bounds;
    });
  }
  return candidates.size() == 1 ? candidates[0] : nullptr;
}

/// Moves each of `points` to its group. Returns the keypoint names in order of appearance.
std::vector<std::string> assign_points(std::vector<PointShape>& points, Task task,
                                       std::vector<ShapeGroup>& groups, LabeledImage& image) {
  std::vector<std::string> names;
  Index dropped_count = 0;
  for (PointShape& point : points) {
    ShapeGroup* group = find_point_group(point, task, groups);
    if (group == nullptr || std::ranges::contains(group->points, point.name, &PointShape::name)) {
      ++dropped_count;
      continue;
    }
    if (!std::ranges::contains(names, point.name)) names.push_back(point.name);
    require_keypoint_limit(std::ssize(names));
    group->points.push_back(std::move(point));
  }
  if (dropped_count > 0) {
    image.add_warning(fmt::format(
        "dropped {} point(s) that belong to no single instance or repeat a keypoint name; give "
        "each instance's shape and points their own group_id",
        dropped_count));
  }
  return names;
}

Pose make_group_pose(const ShapeGroup& group, const std::vector<std::string>& names) {
  if (group.points.empty()) return {};
  Pose pose(names.size(), {{}, Visibility::unlabeled});
  for (const PointShape& point : group.points) {
    pose[std::ranges::find(names, point.name) - names.begin()] = point.keypoint;
  }
  return pose;
}

Annotation merge_shapes(ShapeGroup& group, Pose pose, ImageSize image_size) {
  Annotation annotation;
  if (!group.bounds) {
    annotation = from_box(get_keypoint_bounds(pose));
  } else if (group.is_box()) {
    annotation = from_box(*group.bounds);
  } else if (group.mask_spans.empty()) {
    annotation = from_polygons(std::move(group.polygons));
  } else {
    annotation = from_mask(rasterize_group(group, image_size));
  }
  if (!pose.empty() && !annotation.segmentation) annotation.area *= kMaskToBoxAreaRatio;
  annotation.pose = std::move(pose);
  annotation.crowd = group.class_name == "__ignore__";
  return annotation;
}

}  // namespace

std::vector<std::string> read_labelme_shapes(const JsonValue& shapes, Task task,
                                             LabeledImage& image) {
  std::vector<ShapeGroup> groups;
  std::vector<PointShape> points;
  std::map<std::pair<std::string, std::string>, std::size_t> index_by_key;  // (label, group_id)
  Index dropped_count = 0;
  for (const JsonValue& shape : shapes.items()) {
    const std::string label(trim(shape["label"].as_string()));
    require(!label.empty(), "a shape has an empty label");
    const std::string type = shape.find("shape_type") ? shape["shape_type"].as_string() : "polygon";
    const GroupId group_id = shape.find("group_id").transform(&JsonValue::as_string);
    if (label == "_background_") {
      ShapeGroup hole;
      if (!add_shape(shape, type, image.record, hole)) continue;
      erase_hole(hole, resolve_image_size(image.record), groups);
    } else if (type == "point") {
      points.push_back(read_point_shape(shape, label, group_id));
    } else {
      std::size_t index = groups.size();
      if (group_id) {
        index =
            index_by_key.try_emplace({normalize_class_name(label), *group_id}, index).first->second;
      }
      if (index == groups.size()) groups.push_back({label, group_id});
      require(std::ssize(groups) <= kMaxInstancesPerImage,
              "the number of instances exceeds the limit of {} per image", kMaxInstancesPerImage);
      if (!add_shape(shape, type, image.record, groups[index])) ++dropped_count;
    }
  }
  if (dropped_count > 0) {
    image.add_warning(
        fmt::format("dropped {} shape(s) with zero area, such as lines", dropped_count));
  }
  std::erase_if(groups, [](const ShapeGroup& group) { return !group.bounds; });

  std::vector<std::string> keypoint_names = assign_points(points, task, groups, image);
  for (ShapeGroup& group : groups) {
    Annotation annotation =
        merge_shapes(group, make_group_pose(group, keypoint_names), image.record.size);
    const std::string_view class_name = annotation.crowd ? kAllClasses : group.class_name;
    image.add_annotation(class_name, std::move(annotation));
  }
  return keypoint_names;
}

}  // namespace falconet
