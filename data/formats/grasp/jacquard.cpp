#include "falconet/data/formats/grasp/jacquard.h"

#include "falconet/data/formats/formats.h"

namespace falconet {
namespace {

/// Parses "x;y;theta;opening;jaw".
std::optional<Grasp> parse_jacquard_line(const TextLine& line) {
  const auto values = parse_coordinates(line, 5);
  if (!values) return std::nullopt;
  const std::vector<double>& row = *values;
  return Grasp{.x = row[0], .y = row[1], .w = row[3], .h = row[4], .angle = wrap_angle(row[2])};
}

constexpr GraspFormat kJacquard{"_grasps", "_RGB", "five finite numbers, x;y;theta;opening;jaw",
                                parse_jacquard, "_perfect_depth"};

/// Returns OBJECT if `stem` is SCENE_OBJECT_RGB and SCENE is a number.
std::optional<std::string> extract_object_id(std::string stem) {
  if (!stem.ends_with(kJacquard.image_suffix)) return std::nullopt;
  stem.resize(stem.size() - kJacquard.image_suffix.size());
  const std::size_t scene_end = stem.find_first_not_of("0123456789");
  if (scene_end == 0 || scene_end == stem.npos || stem[scene_end] != '_') return std::nullopt;
  return stem.substr(scene_end + 1);
}

}  // namespace

GraspFile parse_jacquard(std::string_view text) {
  GraspFile file;
  for (const TextLine& line : split_lines(text)) file.add_result(parse_jacquard_line(line), line);
  return file;
}

SplitData read_jacquard(const Source& source) {
  SplitData data = read_grasp_directory(source, kJacquard);
  for (auto& [split, dataset] : data) {
    for (ImageRecord& image : dataset.images)
      image.object_id = extract_object_id(image.path.stem());
  }
  return data;
}

}  // namespace falconet
