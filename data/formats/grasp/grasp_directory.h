// The layout that Cornell and Jacquard share: a directory tree with a text file of grasps for each
// image.
#pragma once

#include <string_view>

#include "falconet/data/formats/source.h"

namespace falconet {

struct GraspFile {
  std::vector<Grasp> grasps;
  std::vector<Index> invalid_lines;  ///< The first line number of each grasp that failed to parse.

  void add_result(const std::optional<Grasp>& grasp, const TextLine& line) {
    grasp ? grasps.push_back(*grasp) : invalid_lines.push_back(line.number);
  }
};

struct GraspFormat {
  std::string_view label_suffix;  ///< The label file's stem is NAME + label_suffix.
  std::string_view image_suffix;  ///< The image's stem is NAME + image_suffix.
  std::string_view syntax;        ///< The syntax of one grasp, for warnings.
  GraspFile (*parse)(std::string_view text);
  std::string_view depth_suffix;  ///< The depth map's stem is NAME + depth_suffix.
};

/// Creates a record per label file. Locates the images, depth maps and point clouds, but does not
/// open them.
SplitData read_grasp_directory(const Source& source, const GraspFormat& format);

/// Returns nullopt unless `line` has exactly `count` numbers, all within kMaxCoordinate.
std::optional<std::vector<double>> parse_coordinates(const TextLine& line, std::size_t count);

}  // namespace falconet
