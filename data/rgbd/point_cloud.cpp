#include "falconet/data/rgbd/point_cloud.h"

#include <algorithm>
#include <optional>

#include "falconet/data/io/input.h"

namespace falconet {
namespace {

constexpr double kMetersPerUnit = 0.001;
constexpr std::size_t kMaxHeaderBytes = 4096;

struct PcdHeader {
  std::vector<std::string_view> fields;
  std::optional<double> point_count;
  std::size_t line_count = 0;

  /// Returns fields.size() if there is no field `name`.
  std::size_t find_column(std::string_view name) const {
    return std::ranges::find(fields, name) - fields.begin();
  }
};

PcdHeader parse_pcd_header(const std::vector<TextLine>& lines) {
  PcdHeader header;
  for (const TextLine& line : lines) {
    ++header.line_count;
    const std::vector<std::string_view> tokens = split_words(line.text);
    if (tokens.size() < 2) continue;
    if (tokens[0] == "FIELDS") header.fields.assign(tokens.begin() + 1, tokens.end());
    if (tokens[0] == "POINTS") header.point_count = parse_number(tokens[1], "POINTS");
    if (tokens[0] != "DATA") continue;
    require(tokens[1] == "ascii", "the point cloud's DATA is {}, but only ascii is supported",
            truncate_text(tokens[1]));
    for (const char* name : {"x", "y", "z", "rgb", "index"}) {
      require(header.find_column(name) < header.fields.size(),
              "the point cloud's FIELDS do not include {}", name);
    }
    return header;
  }
  fail("not a PCD point cloud: it has no DATA line");
}

}  // namespace

PointCloud parse_point_cloud(std::string_view text, ImageSize image_size) {
  const std::vector<TextLine> lines = split_lines(text);
  const PcdHeader header = parse_pcd_header(lines);
  const auto rows = std::span(lines).subspan(header.line_count);
  require(rows.size() >= header.point_count.value_or(0),
          "the point cloud is truncated: {} of {} points", rows.size(),
          header.point_count.value_or(0));

  const Index pixel_count = Index{image_size.width} * image_size.height;
  const ScalarImage all_nan{image_size, std::vector<float>(pixel_count, NAN)};
  PointCloud cloud{all_nan, all_nan};
  for (const TextLine& row : rows) {
    const std::vector<std::string_view> tokens = split_words(row.text);
    require(tokens.size() == header.fields.size(), "line {} has {} values for {} fields",
            row.number, tokens.size(), header.fields.size());
    const auto parse_field = [&](std::string_view name) {
      return parse_number_or_nan(tokens[header.find_column(name)]);
    };
    const double index = parse_field("index");
    require(index >= 0 && index < pixel_count, "line {} has index {}, but the image is {} x {}",
            row.number, index, image_size.width, image_size.height);
    cloud.depth.values[static_cast<Index>(index)] = static_cast<float>(
        kMetersPerUnit * std::hypot(parse_field("x"), parse_field("y"), parse_field("z")));
    cloud.color.values[static_cast<Index>(index)] = static_cast<float>(parse_field("rgb"));
  }
  return cloud;
}

PointCloud read_point_cloud(const Path& path, ImageSize image_size) {
  const std::string text = read_input(path);
  return with_error_context(path.string(), [&] { return parse_point_cloud(text, image_size); });
}

void check_point_cloud_header(const Path& path) {
  const std::string prefix = read_file_prefix(path, kMaxHeaderBytes);
  with_error_context(path.string(), [&] { parse_pcd_header(split_lines(prefix)); });
}

}  // namespace falconet
