#include "falconet/data/formats/grasp/cornell.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "falconet/data/formats/formats.h"

namespace falconet {
namespace {

/// Parses four lines of "x y". The edge from the first corner to the second is the gripper opening.
std::optional<Grasp> parse_rectangle(std::span<const TextLine> lines) {
  if (lines.size() != 4) return std::nullopt;
  std::array<Point, 4> vertices;
  for (const auto [line, vertex] : std::views::zip(lines, vertices)) {
    const auto xy = parse_coordinates(line, 2);
    if (!xy) return std::nullopt;
    vertex = {(*xy)[0], (*xy)[1]};
  }
  const auto [a, b, c, d] = vertices;
  const Grasp grasp{(a.x + b.x + c.x + d.x) / 4, (a.y + b.y + c.y + d.y) / 4,
                    std::hypot(b.x - a.x, b.y - a.y), std::hypot(c.x - b.x, c.y - b.y),
                    wrap_angle(to_degrees(std::atan2(b.y - a.y, b.x - a.x)))};
  // Opposite edges of a rectangle are equal. They differ if a missing line mixes two rectangles.
  const double edge_mismatch = std::hypot(a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y);
  constexpr double kTolerance = 2;  // In pixels.
  if (edge_mismatch > kTolerance + std::min(grasp.w, grasp.h) / 2) return std::nullopt;
  return grasp;
}

constexpr std::string_view kRectangleSyntax = "four lines of finite x y that form a rectangle";
constexpr GraspFormat kCornell{"cpos", "r", kRectangleSyntax, parse_cornell, "d"};
/// The multi-object dataset has the same rectangles: rgb_0001_annotations.txt for rgb_0001.jpg.
constexpr GraspFormat kMultiObject{"_annotations", "", kRectangleSyntax, parse_cornell, "_depth"};

/// Other formats use the name NAME_annotations.txt too, so the contents decide.
bool is_multi_object_file(const Path& file) {
  return split_file_name(file.native()).stem.ends_with(kMultiObject.label_suffix) &&
         has_extension(file, {".txt"}) &&
         !parse_cornell(read_file_prefix(file, 1024)).grasps.empty();
}

/// The last run of digits, without leading zeros: "100" for both "pcd0100r" and "0100".
std::string extract_image_number(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  name = name.substr(0, name.find_last_of(kDigits) + 1);
  name.remove_prefix(name.find_last_not_of(kDigits) + 1);
  while (name.size() > 1 && name.starts_with('0')) name.remove_prefix(1);
  return std::string(name);
}

using ObjectIdMap = std::map<std::string, std::string>;  ///< From image number to object id.

/// A line of z.txt has the image number, the object id, and columns that are ignored.
ObjectIdMap read_object_ids(const Path& path) {
  ObjectIdMap object_ids;
  if (!is_file(path)) return object_ids;
  const std::string text = read_input(path);
  for (const TextLine& line : split_lines(text)) {
    const std::vector<std::string_view> columns = split_words(line.text);
    if (columns.size() < 2 || extract_image_number(columns[0]).empty()) continue;
    object_ids.emplace(extract_image_number(columns[0]), columns[1]);
  }
  return object_ids;
}

/// Each image's object id comes from the nearest z.txt that lists it, in its directory or above.
void assign_object_ids(const Source& source, Dataset& dataset) {
  std::map<Path, ObjectIdMap> cache;  // By directory, relative to the source.
  for (ImageRecord& image : dataset.images) {
    const std::string number = extract_image_number(image.path.stem().string());
    for (Path directory = image.file_name; directory.has_relative_path() && !image.object_id;) {
      directory = directory.parent_path();
      if (!cache.contains(directory)) {
        cache[directory] = read_object_ids(source.directory / directory / "z.txt");
      }
      if (cache[directory].contains(number)) image.object_id = cache[directory][number];
    }
  }
}

}  // namespace

// Lines are grouped by four before parsing, so a NaN drops one rectangle and misaligns no others.
GraspFile parse_cornell(std::string_view text) {
  const std::vector<TextLine> lines = split_lines(text);
  GraspFile file;
  for (const auto group : lines | std::views::chunk(4)) {
    file.add_result(parse_rectangle(group), group.front());
  }
  return file;
}

SplitData read_cornell(const Source& source) {
  SplitData data = read_grasp_directory(source, kCornell);
  if (data.empty() && std::ranges::any_of(source.files, is_multi_object_file)) {
    data = read_grasp_directory(source, kMultiObject);
  }
  for (auto& [split, dataset] : data) assign_object_ids(source, dataset);
  return data;
}

}  // namespace falconet
