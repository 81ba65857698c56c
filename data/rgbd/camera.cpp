#include "falconet/data/rgbd/camera.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "falconet/data/io/input.h"
#include "falconet/data/io/json/json.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

constexpr double kMinPositiveLength = 1e-9;

/// Throws unless the rotation is orthonormal and the last row is 0 0 0 1.
void require_rigid_transform(const Matrix4& matrix) {
  constexpr double kTolerance = 0.02;  // Accepts a matrix rounded to two decimals.
  require(matrix[3] == std::array<double, 4>{0, 0, 0, 1},
          "camera_to_robot's last row is {} {} {} {}, but must be 0 0 0 1; is it transposed?",
          matrix[3][0], matrix[3][1], matrix[3][2], matrix[3][3]);
  for (int i = 0; i < 3; ++i) {
    validate_coordinate(matrix[i][3], "camera_to_robot");
    for (int j = 0; j < 3; ++j) {
      const double dot =
          matrix[i][0] * matrix[j][0] + matrix[i][1] * matrix[j][1] + matrix[i][2] * matrix[j][2];
      require(
          std::abs(dot - (i == j ? 1 : 0)) <= kTolerance,
          "camera_to_robot is not rigid: rows {} and {} of its rotation have a dot product of {}",
          i + 1, j + 1, dot);
    }
  }
}

Matrix4 parse_matrix(const JsonValue& value) {
  const auto has_four_items = [](const JsonValue& list) {
    return list.is_array() && list.items().size() == 4;
  };
  require(has_four_items(value) && std::ranges::all_of(value.items(), has_four_items),
          "camera_to_robot must be four rows of four numbers");
  Matrix4 matrix;
  for (int i = 0; i < 4; ++i)
    std::ranges::copy(value.items()[i].as_coordinates(), matrix[i].begin());
  return matrix;
}

Camera parse_camera(const JsonValue& root) {
  require(root.is_object(), "a camera file must contain a JSON object");
  // Unknown keys are rejected, so that a misspelled max_opening does not disable the limit.
  constexpr std::array<std::string_view, 7> kKeys{
      "fx", "fy", "cx", "cy", "depth_unit", "camera_to_robot", "max_opening"};
  for (const JsonValue& value : root.members()) {
    require(std::ranges::contains(kKeys, value.key()),
            "has the unknown key \"{}\"; the keys are {}", truncate_text(value.key()),
            fmt::format("{}", fmt::join(kKeys, ", ")));
  }
  Camera camera{root["fx"].as_number(), root["fy"].as_number(), root["cx"].as_number(),
                root["cy"].as_number(), root["depth_unit"].as_number()};
  if (const auto rows = root.find("camera_to_robot")) camera.camera_to_robot = parse_matrix(*rows);
  if (const auto opening = root.find("max_opening")) camera.max_opening = opening->as_number();
  validate(camera);
  return camera;
}

}  // namespace

void validate(const Camera& camera) {
  require_in_range("fx", camera.fx, 1, kMaxCoordinate);
  require_in_range("fy", camera.fy, 1, kMaxCoordinate);
  validate_coordinate(camera.cx, "cx");
  validate_coordinate(camera.cy, "cy");
  require_in_range("depth_unit", camera.depth_unit, kMinPositiveLength, 1000);
  if (camera.max_opening)
    require_in_range("max_opening, in meters,", *camera.max_opening, kMinPositiveLength, 5);
  if (camera.camera_to_robot) require_rigid_transform(*camera.camera_to_robot);
}

Camera read_camera(const Path& path) {
  JsonDocument json = JsonDocument::read(path);
  return with_error_context(path.string(), [&] { return parse_camera(json.root()); });
}

}  // namespace falconet
