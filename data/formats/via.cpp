// The VGG Image Annotator (VIA), versions 1 and 2: a project file, or its JSON or CSV export. Each
// region has a shape and user-defined attributes, one of which is the class name.
#include <algorithm>
#include <ranges>

#include "falconet/core/base/text.h"
#include "falconet/data/formats/annotations.h"
#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/formats/unlisted_images.h"
#include "falconet/data/io/csv.h"
#include "falconet/data/io/json/json.h"

namespace falconet {
namespace {

struct ViaRegion {
  std::optional<Annotation> annotation;           ///< nullopt for a point or a polyline.
  std::map<std::string, std::string> attributes;  ///< Only those with a nonempty value.
};

using RegionsByImage = std::map<std::string, std::vector<ViaRegion>>;

std::optional<Annotation> read_via_shape(const JsonValue& shape) {
  const std::string type = shape["name"].as_string();
  const auto get = [&](const char* key) { return shape[key].as_coordinate(); };
  if (type == "rect") {
    return from_box({get("x"), get("y"), get("x") + get("width"), get("y") + get("height")});
  }
  if (type == "circle") {
    return from_polygons({make_ellipse({get("cx"), get("cy")}, get("r"), get("r"))});
  }
  if (type == "ellipse") {
    const double angle = shape.find("theta") ? get("theta") : 0;
    return from_polygons({make_ellipse({get("cx"), get("cy")}, get("rx"), get("ry"), angle)});
  }
  if (type == "point" || type == "polyline") return std::nullopt;
  require(type == "polygon", "unknown VIA shape {}", quote_json(truncate_text(type)));
  const std::vector<double> xs = shape["all_points_x"].as_coordinates();
  const std::vector<double> ys = shape["all_points_y"].as_coordinates();
  require(xs.size() == ys.size(), "a polygon has {} x and {} y values", xs.size(), ys.size());
  if (xs.size() < 3) return std::nullopt;
  Polygon vertices;
  for (const auto [x, y] : std::views::zip(xs, ys)) vertices.push_back({x, y});
  return from_polygons({std::move(vertices)});
}

/// The attribute's text or, for a checkbox attribute, its checked options joined by "+".
std::string read_attribute_value(const JsonValue& attribute) {
  if (!attribute.is_object()) return std::string(trim(attribute.as_string()));
  std::vector<std::string> checked_options;
  for (const JsonValue& option : attribute.members()) {
    if (attribute.get_flag(option.key())) checked_options.emplace_back(option.key());
  }
  std::ranges::sort(checked_options);
  return join_strings(checked_options, "+");
}

ViaRegion read_region(const JsonValue& shape, const std::optional<JsonValue>& attributes) {
  ViaRegion region{read_via_shape(shape)};
  if (!attributes) return region;
  for (const JsonValue& attribute : attributes->members()) {
    if (!attributes->find(attribute.key())) continue;
    const std::string value = read_attribute_value(attribute);
    if (!value.empty()) region.attributes.emplace(attribute.key(), value);
  }
  return region;
}

RegionsByImage parse_via_json(JsonDocument json) {
  const JsonValue root = json.root();
  const JsonValue entries = root.is_array() ? root : root.find("_via_img_metadata").value_or(root);
  // Version 1 stores regions in an object with numeric keys, and version 2 in an array.
  const auto get_children = [](const JsonValue& value) {
    return value.is_array() ? value.items() : value.members();
  };
  RegionsByImage images;
  for (const JsonValue& entry : get_children(entries)) {
    const std::string file_name = entry["filename"].as_string();
    std::vector<ViaRegion>& regions = images[file_name];
    if (!entry.find("regions")) continue;
    for (const JsonValue& region : get_children(entry["regions"])) {
      regions.push_back(with_error_context(file_name, [&] {
        return read_region(region["shape_attributes"], region.find("region_attributes"));
      }));
    }
  }
  return images;
}

/// The CSV export has one row per region, with the shape and the attributes as JSON.
RegionsByImage parse_via_csv(std::string_view text) {
  const CsvTable table = parse_csv_table(text, "regionshapeattributes");
  const std::size_t name_column = table.get_column({"filename"});
  const std::size_t shape_column = table.get_column({"regionshapeattributes"});
  const std::size_t attribute_column = table.get_column({"regionattributes"});
  RegionsByImage images;
  for (const CsvRow& row : table.rows) {
    with_error_context(fmt::format("line {}", row.line), [&] {
      std::vector<ViaRegion>& regions = images[row.cells[name_column]];
      JsonDocument shape(row.cells[shape_column]);
      JsonDocument attributes(row.cells[attribute_column]);
      if (shape.root().members().empty()) return;
      regions.push_back(read_region(shape.root(), attributes.root()));
    });
  }
  return images;
}

/// Reads the JSON files or, if there are none, the CSV files.
std::map<Path, RegionsByImage> read_via_files(const Source& source) {
  std::map<Path, RegionsByImage> files;
  for (const Path& file : source.filter_files({".json"})) {
    if (!sniff_json_keys(file, {"_via_settings", "_via_img_metadata"}) &&
        !(sniff_json_keys(file, {"regions"}) && sniff_json_keys(file, {"filename"}))) {
      continue;
    }
    JsonDocument json = JsonDocument::read(file);
    files[file] =
        with_error_context(file.string(), [&] { return parse_via_json(std::move(json)); });
  }
  if (!files.empty()) return files;
  for (const Path& file : source.filter_files({".csv"})) {
    if (!to_lower(read_file_prefix(file, 256)).contains("region_shape_attributes")) continue;
    const std::string text = read_input(file);
    files[file] = with_error_context(file.string(), [&] { return parse_via_csv(text); });
  }
  return files;
}

/// Returns source.class_attribute if set, else the only attribute, else the only one with a
/// conventional name. Empty if the regions have no attributes.
std::string select_class_attribute(const Source& source,
                                   const std::map<Path, RegionsByImage>& files) {
  std::set<std::string> names;
  for (const auto& [file, images] : files) {
    for (const auto& [image, regions] : images) {
      for (const ViaRegion& region : regions) {
        for (const auto& [name, value] : region.attributes) names.insert(name);
      }
    }
  }
  std::set<std::string> candidates = names;
  if (!source.class_attribute.empty()) {
    std::erase_if(candidates,
                  [&](const std::string& name) { return name != source.class_attribute; });
  } else if (names.empty()) {
    return "";
  } else if (names.size() > 1) {
    const std::set<std::string> conventional{"category", "class",  "label",
                                             "name",     "object", "type"};
    std::erase_if(candidates,
                  [&](const std::string& name) { return !conventional.contains(to_lower(name)); });
  }
  require(candidates.size() == 1,
          "{}: the regions have the attributes {}; select the class attribute with --set "
          "data.class_attribute=NAME",
          source.path.string(),
          truncate_text(join_strings(std::vector(names.begin(), names.end())), 300));
  return *candidates.begin();
}

void add_regions(std::vector<ViaRegion>& regions, const std::string& class_attribute,
                 LabeledImage& image) {
  for (ViaRegion& region : regions) {
    const std::string class_name =
        class_attribute.empty() ? "object" : region.attributes[class_attribute];
    if (region.annotation && !class_name.empty()) {
      image.add_annotation(class_name, std::move(*region.annotation));
    } else {
      image.add_warning(
          fmt::format("a region of {} has {}; dropped", image.record.file_name,
                      region.annotation ? "no " + class_attribute + " attribute" : "zero area"));
    }
  }
}

}  // namespace

SplitData read_via(const Source& source) {
  std::map<Path, RegionsByImage> files = read_via_files(source);
  if (files.empty()) return {};
  const std::string class_attribute = select_class_attribute(source, files);
  std::vector<LabeledImage> images;
  std::vector<Problem> warnings;
  std::map<Path, Path> file_by_image;
  for (auto& [file, regions_by_image] : files) {
    std::vector<ImageRecord> records;
    for (const auto& [file_name, regions] : regions_by_image) {
      records.push_back({.file_name = normalize_slashes(file_name)});
    }
    warnings.append_range(locate_images(source, file, records));
    for (const auto [record, entry] : std::views::zip(records, regions_by_image)) {
      const Path& first_file = file_by_image.emplace(record.path, file).first->second;
      require(first_file == file || !is_file(record.path),
              "both {} and {} annotate {}; pass only one of the files", first_file.string(),
              file.string(), record.file_name);
      images.push_back({file, std::move(record), {source.get_file_split(file)}});
      add_regions(entry.second, class_attribute, images.back());
    }
  }
  SplitData data = build_splits(source, std::move(images));
  for (const auto& [file, message] : warnings) add_warning(data, file, message);
  warn_unlisted_images(data, source);
  return data;
}

}  // namespace falconet
