#include "falconet/data/synthetic/grasp_scenes.h"

#include <algorithm>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/synthetic/generator_support.h"
#include "falconet/data/transforms/labels/grasp_transform.h"

namespace falconet {
namespace {

// Lengths are fractions of the image size.
constexpr double kClearance = 0.04;  ///< The gap between the object and each open jaw.
constexpr double kJawWidth = 0.08;
constexpr double kGraspSpacing = 0.025;

constexpr double kHoleProbability = 0.002;

enum class ObjectKind { bar, ellipse, l_shape, t_shape };
constexpr int kObjectKindCount = 4;

/// A bar or an ellipse. In local coordinates it is centered at the origin and aligned with x.
struct ObjectPart {
  AffineTransform to_image;
  double length;
  double thickness;
  bool is_ellipse = false;
  AffineTransform to_local = to_image.inverse();

  double get_thickness(double x) const {
    const double relative_x = 2 * x / length;
    if (std::abs(relative_x) > 1) return 0;
    return is_ellipse ? thickness * std::sqrt(1 - relative_x * relative_x) : thickness;
  }

  bool contains(Point pixel) const {
    const Point local = to_local(pixel);
    return 2 * std::abs(local.y) < get_thickness(local.x);
  }
};

using GraspObject = std::vector<ObjectPart>;

bool contains_point(const GraspObject& object, Point pixel) {
  return std::ranges::any_of(object, [&](const ObjectPart& part) { return part.contains(pixel); });
}

GraspObject sample_grasp_object(int image_size, Random& random) {
  const auto kind = static_cast<ObjectKind>(random.below(kObjectKindCount));
  const double length = random.uniform(0.35, 0.55);
  const double thickness = random.uniform(0.05, 0.11);
  const Point center{image_size * random.uniform(0.38, 0.62),
                     image_size * random.uniform(0.38, 0.62)};
  const AffineTransform pose =
      AffineTransform::from_rotation(random.uniform(0, 360))
          .then(AffineTransform::from_axis_aligned(
              {{1.0 * image_size, center.x}, {1.0 * image_size, center.y}}));
  if (kind == ObjectKind::bar) return {{pose, length, thickness}};
  if (kind == ObjectKind::ellipse) return {{pose, length, 1.3 * thickness, true}};

  // A crossbar joins the end of the first part: by its midpoint in a T, by its end in an L.
  const double crossbar_length = 0.55 * length;
  AffineTransform crossbar_pose = AffineTransform::from_rotation(90);
  crossbar_pose.translation = {(length - thickness) / 2,
                               kind == ObjectKind::l_shape ? (crossbar_length - thickness) / 2 : 0};
  return {{pose, length, thickness}, {crossbar_pose.then(pose), crossbar_length, thickness}};
}

/// True if neither jaw overlaps the object.
bool is_collision_free(const Grasp& grasp, const GraspObject& object) {
  const auto [a, b, c, d] = get_corners(grasp);
  constexpr int kStepCount = 4;
  for (int i = 0; i <= kStepCount; ++i) {
    const auto interpolate = [t = 1.0 * i / kStepCount](Point from, Point to) {
      return Point{std::lerp(from.x, to.x, t), std::lerp(from.y, to.y, t)};
    };
    if (contains_point(object, interpolate(b, c)) || contains_point(object, interpolate(d, a)))
      return false;
  }
  return true;
}

std::vector<Grasp> generate_grasps(const GraspObject& object) {
  std::vector<Grasp> grasps;
  for (const ObjectPart& part : object) {
    const int max_index = static_cast<int>((part.length - kJawWidth) / 2 / kGraspSpacing);
    for (int i = -max_index; i <= max_index; ++i) {
      const double x = i * kGraspSpacing;
      const double opening = part.get_thickness(x) + 2 * kClearance;
      const Grasp grasp = transform_grasp({x, 0, opening, kJawWidth, 90}, part.to_image);
      if (is_collision_free(grasp, object)) grasps.push_back(grasp);
    }
  }
  return grasps;
}

ImageRecord generate_grasp_scene(Index id, int image_size, Random random) {
  const SyntheticColor table_color = sample_color(40, 215, random);
  SyntheticColor color = table_color;
  while (!has_contrast(color, table_color)) color = sample_color(0, 255, random);
  const GraspObject object = sample_grasp_object(image_size, random);
  const double distance = random.uniform(0.6, 0.9);
  const Point tilt{random.uniform(-0.04, 0.04) / image_size,
                   random.uniform(-0.04, 0.04) / image_size};
  const double object_height = random.uniform(0.02, 0.06);

  Image image = render_background(table_color, image_size, random);
  DepthMap depth{image.size};
  for (int y = 0; y < image_size; ++y) {
    for (int x = 0; x < image_size; ++x) {
      double z = distance + tilt.x * x + tilt.y * y + random.uniform(-0.001, 0.001);
      if (contains_point(object, {x + 0.5, y + 0.5})) {
        std::ranges::copy(color, &image.rgb[3 * depth.values.size()]);
        z -= object_height;
      }
      depth.values.push_back(random.sample_bernoulli(kHoleProbability) ? 0 : static_cast<float>(z));
    }
  }
  ImageRecord record{.id = id,
                     .file_name = fmt::format("scene_{:04}.png", id),
                     .size = image.size,
                     .grasps = generate_grasps(object),
                     .object_id = std::to_string(id)};
  record.pixels = std::make_shared<const Image>(std::move(image));
  record.depth = std::make_shared<const DepthMap>(std::move(depth));
  return record;
}

}  // namespace

Dataset generate_grasp_scenes(int image_count, int image_size, std::uint64_t seed) {
  validate_generator_arguments("generate_grasp_scenes", image_count, image_size);
  Dataset dataset{.source = "generated grasp scenes", .categories = {make_grasp_category()}};
  dataset.images.resize(image_count);
  parallel_for(image_count, [&](Index i) {
    dataset.images[i] = generate_grasp_scene(i + 1, image_size, Random(seed).fork(i));
  });
  return dataset;
}

}  // namespace falconet
