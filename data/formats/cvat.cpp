// CVAT's XML, version 1.1. "CVAT for images" has one <image> of shapes per image, and "CVAT for
// video" has one <track> per object, with one shape per frame. Coordinates are continuous pixels.
#include <cmath>
#include <pugixml.hpp>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/formats/annotations.h"
#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/image_list.h"
#include "falconet/data/formats/signatures.h"
#include "falconet/data/io/limits.h"
#include "falconet/data/masks/row_major.h"

namespace falconet {
namespace {

struct CvatShape {
  pugi::xml_node geometry;
  pugi::xml_node owner;  ///< The element with `label` and `group_id`: the shape or its track.
};

/// The shapes that have the same label and group_id.
struct CvatInstance {
  std::string class_name;
  std::optional<Box> box;
  std::vector<Polygon> polygons;
  std::vector<PixelSpan> mask_spans;
  Pose pose;
};

double parse_cvat_number(std::string_view text, const char* name) {
  return validate_coordinate(parse_number(text, name), name);
}

double read_cvat_number(const pugi::xml_node& node, const char* name) {
  require(!node.attribute(name).empty(), "a <{}> has no attribute {}", node.name(), name);
  return parse_cvat_number(node.attribute(name).value(), name);
}

/// Parses points="x1,y1;x2,y2;...".
Polygon read_cvat_points(const pugi::xml_node& node) {
  std::vector<double> values;
  for (const std::string_view token : split_words(node.attribute("points").value())) {
    values.push_back(parse_cvat_number(token, "points"));
  }
  require(!values.empty() && values.size() % 2 == 0,
          "the points of a <{}> must be x,y pairs, but there are {} numbers", node.name(),
          values.size());
  return make_polygon(values);
}

/// `rle` has the lengths of alternating background and foreground runs over the mask's rectangle.
RowMajorMask read_cvat_mask(const pugi::xml_node& node) {
  const auto get = [&](const char* name) { return std::lround(read_cvat_number(node, name)); };
  const ImageSize size = validate_image_size(get("width"), get("height"));
  RowMajorMask mask{get("left"), get("top"), size.width};
  Index pixel_count = 0;
  for (const std::string_view token : split_words(node.attribute("rle").value())) {
    const double length = parse_number(token, "rle");
    require(length >= 0 && length <= kMaxPixels, "rle has the run length {}", length);
    mask.run_bounds.push_back(pixel_count += std::lround(length));
  }
  require(pixel_count == Index{size.width} * size.height,
          "the rle of a {} x {} <mask> has {} pixels", size.width, size.height, pixel_count);
  if (mask.run_bounds.size() % 2 == 1) mask.run_bounds.pop_back();  // The last run is background.
  return mask;
}

/// Returns false if `node` is a shape without an area, such as a polyline.
bool add_cvat_shape(const pugi::xml_node& node, ImageSize image_size, KeypointNames& keypoint_names,
                    CvatInstance& instance) {
  const auto get = [&](const char* name) { return read_cvat_number(node, name); };
  const std::string_view type = node.name();
  const double degrees = node.attribute("rotation").empty() ? 0 : get("rotation");
  if (type == "box") {
    instance.box = from_rotated_box({get("xtl"), get("ytl"), get("xbr"), get("ybr")}, degrees).box;
  } else if (type == "polygon") {
    instance.polygons.push_back(read_cvat_points(node));
  } else if (type == "ellipse") {
    instance.polygons.push_back(
        make_ellipse({get("cx"), get("cy")}, get("rx"), get("ry"), to_radians(degrees)));
  } else if (type == "mask") {
    require(image_size != ImageSize{}, "has a <mask>, but no width and height");
    instance.mask_spans.append_range(get_column_spans(read_cvat_mask(node), image_size));
  } else if (type == "skeleton") {
    for (const pugi::xml_node& point : node.children("points")) {
      const int visibility = point.attribute("outside").as_bool()    ? 0
                             : point.attribute("occluded").as_bool() ? 1
                                                                     : 2;
      keypoint_names.set_keypoint(instance.pose, trim(point.attribute("label").value()),
                                  make_keypoint(read_cvat_points(point)[0], visibility));
    }
  } else {
    return false;
  }
  return true;
}

Annotation merge_cvat_shapes(CvatInstance& instance, ImageSize image_size) {
  Annotation annotation;
  if (!instance.mask_spans.empty()) {
    for_each_column_run(rasterize(instance.polygons, image_size), [&](Index x, Index y1, Index y2) {
      instance.mask_spans.push_back({x * image_size.height + y1, x * image_size.height + y2});
    });
    annotation = from_mask(rle_from_spans(image_size, std::move(instance.mask_spans)));
  } else if (!instance.polygons.empty()) {
    annotation = from_polygons(std::move(instance.polygons));
  } else {
    annotation = from_box(instance.box.value_or(get_keypoint_bounds(instance.pose)));
    if (!instance.pose.empty()) annotation.area *= kMaskToBoxAreaRatio;
  }
  annotation.box = instance.box.value_or(annotation.box);
  annotation.pose = std::move(instance.pose);
  return annotation;
}

void add_cvat_shapes(const std::vector<CvatShape>& shapes, KeypointNames& keypoint_names,
                     LabeledImage& image) {
  std::vector<CvatInstance> instances;
  std::map<std::pair<std::string, int>, std::size_t> index_by_group;  // (label, group_id)
  for (const auto& [geometry, owner] : shapes) {
    const std::string_view type = geometry.name();
    if (type == "tag" || geometry.attribute("outside").as_bool()) continue;
    const std::string class_name(trim(owner.attribute("label").value()));
    require(!class_name.empty(), "a <{}> has no label", type);
    std::size_t index = instances.size();
    if (const int group_id = owner.attribute("group_id").as_int(); group_id != 0) {
      index = index_by_group.try_emplace({class_name, group_id}, index).first->second;
    }
    // An instance has at most one box and one skeleton.
    if (index == instances.size() || (type == "box" && instances[index].box) ||
        (type == "skeleton" && !instances[index].pose.empty())) {
      index = instances.size();
      instances.push_back({class_name});
    }
    if (!add_cvat_shape(geometry, image.record.size, keypoint_names, instances[index])) {
      image.add_warning(fmt::format("a <{}> of {} is not a supported shape; dropped",
                                    truncate_text(type), image.record.file_name));
    }
  }
  for (CvatInstance& instance : instances) {
    if (instance.box || !instance.polygons.empty() || !instance.mask_spans.empty() ||
        !instance.pose.empty()) {
      image.add_annotation(instance.class_name, merge_cvat_shapes(instance, image.record.size));
    }
  }
}

struct CvatFrame {
  std::string_view subset;  ///< Only a project's export has subsets, each in its own directory.
  std::string name;
  std::string_view width;
  std::string_view height;
  std::vector<CvatShape> shapes;
};

std::vector<CvatFrame> list_cvat_frames(const pugi::xml_node& root) {
  std::vector<CvatFrame> frames;
  for (const pugi::xml_node& image : root.children("image")) {
    frames.push_back({image.attribute("subset").value(), image.attribute("name").value(),
                      image.attribute("width").value(), image.attribute("height").value()});
    require(!frames.back().name.empty(), "<image> number {} has no name", frames.size());
    for (const pugi::xml_node& shape : image.children()) {
      if (shape.type() == pugi::node_element) frames.back().shapes.push_back({shape, shape});
    }
  }
  const pugi::xml_node meta = root.child("meta");
  const pugi::xml_node size = meta.child("original_size").empty()
                                  ? meta.child("task").child("original_size")
                                  : meta.child("original_size");
  std::map<std::pair<std::string_view, long>, CvatFrame> video_frames;  // (subset, frame)
  for (const pugi::xml_node& track : root.children("track")) {
    const std::string_view subset = track.attribute("subset").value();
    for (const pugi::xml_node& shape : track.children()) {
      if (shape.attribute("frame").empty()) continue;
      const long number = std::lround(read_cvat_number(shape, "frame"));
      const CvatFrame frame{subset, fmt::format("frame_{:06}.png", number),
                            size.child_value("width"), size.child_value("height")};
      video_frames.try_emplace({subset, number}, frame)
          .first->second.shapes.push_back({shape, track});
    }
  }
  for (auto& [key, frame] : video_frames) frames.push_back(std::move(frame));
  return frames;
}

std::vector<LabeledImage> parse_cvat(std::string_view text, const Path& file,
                                     KeypointNames& keypoint_names) {
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(text.data(), text.size());
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  require(result, "not valid XML: {} at byte {}", result.description(), result.offset);
  std::vector<LabeledImage> images;
  for (const CvatFrame& frame : list_cvat_frames(document.child("annotations"))) {
    LabeledImage& image = images.emplace_back(file);
    image.record.file_name = Path(frame.subset) / normalize_slashes(frame.name);
    if (const Split split = parse_split_name(frame.subset); split != Split::none) {
      image.splits = {split};
    }
    with_error_context(truncate_text(image.record.file_name, 200), [&] {
      if (!frame.width.empty() && !frame.height.empty()) {
        image.record.size =
            validate_image_size(std::lround(parse_cvat_number(frame.width, "width")),
                                std::lround(parse_cvat_number(frame.height, "height")));
      }
      add_cvat_shapes(frame.shapes, keypoint_names, image);
    });
  }
  return images;
}

}  // namespace

SplitData read_cvat(const Source& source) {
  KeypointNames keypoint_names;
  SplitData data =
      read_image_lists(source, find_label_files(source, "cvat", {".xml"}), [&](const Path& file) {
        const std::string text = read_input(file);
        return with_error_context(file.string(),
                                  [&] { return parse_cvat(text, file, keypoint_names); });
      });
  keypoint_names.assign_skeleton(data);
  return data;
}

}  // namespace falconet
