#include "falconet/data/formats/yolo/yolo_text.h"

#include <algorithm>
#include <cmath>
#include <mdspan>

#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/formats/annotations.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

constexpr Index kBoxRowLength = 5;

// An annotation may extend outside the image, but a larger value is not a normalized coordinate.
constexpr double kMaxNormalized = 2;

bool is_nonnegative_integer(double value) { return value >= 0 && value == std::floor(value); }

/// A box or polygon row without what a tracker appends: a track id, or a score and a track id.
std::span<const double> strip_track_id(std::span<const double> values) {
  if (std::ssize(values) <= kBoxRowLength + 1 || !is_nonnegative_integer(values.back())) {
    return values;
  }
  if (values.size() % 2 == 0) return values.first(values.size() - 1);
  const bool has_score = values.back() >= kMaxNormalized && values[values.size() - 2] <= 1;
  return has_score ? values.first(values.size() - 2) : values;
}

Point denormalize_point(double x, double y, ImageSize image_size) {
  require(std::abs(x) < kMaxNormalized && std::abs(y) < kMaxNormalized,
          "the coordinates {:g} {:g} must be normalized to fractions of the image size", x, y);
  return {x * image_size.width, y * image_size.height};
}

Pose convert_keypoints(std::span<const double> values, KeypointLayout layout,
                       ImageSize image_size) {
  const std::mdspan keypoints(values.data(), layout.keypoint_count, layout.values_per_keypoint);
  Pose pose;
  for (Index k = 0; k < layout.keypoint_count; ++k) {
    const double x = keypoints[k, 0];
    const double y = keypoints[k, 1];
    // Without a visibility flag, (0, 0) or a negative coordinate marks an unlabeled keypoint.
    const double implied_visibility = x >= 0 && y >= 0 && x + y > 0 ? 2 : 0;
    const double visibility =
        layout.values_per_keypoint == 3 ? keypoints[k, 2] : implied_visibility;
    const Point point = visibility > 0 ? denormalize_point(x, y, image_size) : Point{};
    pose.push_back(make_keypoint(point, visibility));
  }
  return pose;
}

/// `values` is a whole row, including the class index.
Annotation convert_geometry(std::span<const double> values, KeypointLayout layout,
                            ImageSize image_size) {
  if (layout.keypoint_count == 0) values = strip_track_id(values);
  const Index length = std::ssize(values);
  const Index pose_row_length = kBoxRowLength + layout.keypoint_count * layout.values_per_keypoint;
  if (layout.keypoint_count == 0 && length > kBoxRowLength + 1) {
    require(length % 2 == 1,
            "the row has {} numbers, but a polygon must be a class index and x y pairs", length);
    Polygon vertices = make_polygon(values.subspan(1));
    for (Point& vertex : vertices) vertex = denormalize_point(vertex.x, vertex.y, image_size);
    return from_polygons({std::move(vertices)});
  }
  require(length == kBoxRowLength || length == pose_row_length || length == pose_row_length + 1,
          "the row has {} numbers, expected {}", length, pose_row_length);
  const Point center = denormalize_point(values[1], values[2], image_size);
  const Point size = denormalize_point(values[3], values[4], image_size);
  Annotation annotation = from_box(
      {center.x - size.x / 2, center.y - size.y / 2, center.x + size.x / 2, center.y + size.y / 2});
  if (layout.keypoint_count > 0 && length >= pose_row_length) {
    annotation.pose = convert_keypoints(values.subspan(kBoxRowLength), layout, image_size);
    annotation.area *= kMaskToBoxAreaRatio;
  }
  return annotation;
}

}  // namespace

std::vector<YoloRow> parse_yolo_rows(std::string_view text) {
  require(!text.contains('\0'), "the text is not UTF-8; save the file as UTF-8");
  std::vector<YoloRow> rows;
  for (const TextLine& line : split_lines(text)) {
    if (line.text.starts_with('#')) continue;
    require(std::ssize(rows) < kMaxInstancesPerImage,
            "the number of rows exceeds the limit of {} instances per image",
            kMaxInstancesPerImage);
    rows.push_back({line.number});
    // A comma is not a delimiter, because it may be a decimal comma, as in "0,1".
    for (const std::string_view token : split_words(line.text, " \t")) {
      rows.back().values.push_back(parse_number_or_nan(token));
    }
  }
  return rows;
}

bool starts_with_yolo_row(std::string_view text) {
  for (const TextLine& line : split_lines(text)) {
    if (line.text.starts_with('#')) continue;
    const std::vector<std::string_view> tokens = split_words(line.text, " \t");
    return std::ssize(tokens) >= kBoxRowLength &&
           is_nonnegative_integer(parse_number_or_nan(tokens[0])) &&
           std::ranges::all_of(std::span(tokens).subspan(1, kBoxRowLength - 1), [](auto token) {
             return std::abs(parse_number_or_nan(token)) < kMaxNormalized;
           });
  }
  return false;
}

KeypointLayout infer_keypoint_layout(const YoloRow& row) {
  const Index extra_count = std::ssize(row.values) - kBoxRowLength;
  // With one keypoint and a track id, the row could as well be an oriented box.
  const bool has_track_id =
      extra_count > 4 && extra_count % 3 == 1 && is_nonnegative_integer(row.values.back());
  if (extra_count <= 0 || (extra_count % 3 != 0 && !has_track_id)) return {};
  const Index keypoint_count = extra_count / 3;
  const std::mdspan triplets(row.values.data() + kBoxRowLength, keypoint_count, 3);
  for (Index k = 0; k < keypoint_count; ++k) {
    const double visibility = triplets[k, 2];
    if (visibility != 0 && visibility != 1 && visibility != 2) return {};
  }
  return {.keypoint_count = keypoint_count};
}

Annotation convert_yolo_row(const YoloRow& row, KeypointLayout layout, ImageSize image_size) {
  const std::vector<double>& values = row.values;
  require(!values.empty() && std::ranges::all_of(values, [](double x) { return std::isfinite(x); }),
          "expected finite numbers separated by spaces, with \".\" as the decimal separator");
  const double class_index = values[0];
  require(is_nonnegative_integer(class_index) && class_index < kMaxClasses,
          "the class index is {:g}, but must be a nonnegative integer below the limit of {}",
          class_index, kMaxClasses);
  Annotation annotation = convert_geometry(values, layout, image_size);
  annotation.label = static_cast<int>(class_index);
  return annotation;
}

}  // namespace falconet
