#include "falconet/data/synthetic/stick_figures.h"

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/synthetic/generator_support.h"
#include "falconet/data/transforms/affine_transform.h"

namespace falconet {
namespace {

constexpr int kMaxFigures = 3;
constexpr int kMaxFigureAttempts = 30;
constexpr double kMaxTilt = 30;      ///< In degrees.
constexpr double kMaxOverlap = 0.2;  ///< The intersection of two boxes over the smaller area.

// Lengths are fractions of the figure's height, with human proportions.
constexpr double kHeadRadius = 0.075;
constexpr double kLimbRadius = 0.03;
constexpr double kTorsoRadius = 0.065;
constexpr double kSilhouetteArea = 0.2;

/// The index of each left keypoint. The matching right keypoint has the next index.
enum KeypointIndex {
  kHead = 0,
  kShoulder = 1,
  kElbow = 3,
  kWrist = 5,
  kHip = 7,
  kKnee = 9,
  kAnkle = 11
};

Skeleton make_figure_skeleton() {
  Skeleton skeleton{.names = {"head"}, .edges = {{kShoulder, kShoulder + 1}, {kHip, kHip + 1}}};
  for (const std::string part : {"shoulder", "elbow", "wrist", "hip", "knee", "ankle"}) {
    skeleton.names.insert(skeleton.names.end(), {"left_" + part, "right_" + part});
  }
  for (const auto& [from, to] : {std::pair(kShoulder, kElbow),
                                 {kElbow, kWrist},
                                 {kShoulder, kHip},
                                 {kHip, kKnee},
                                 {kKnee, kAnkle}}) {
    skeleton.edges.insert(skeleton.edges.end(), {{from, to}, {from + 1, to + 1}});
  }
  skeleton.edges.insert(skeleton.edges.end(), {{kHead, kShoulder}, {kHead, kShoulder + 1}});
  skeleton.oks_sigmas = get_default_oks_sigmas(skeleton.names);
  return skeleton;
}

/// An upright figure of height 1, with the midpoint of the hips at the origin.
Pose sample_pose(Random& random) {
  Pose pose(kAnkle + 2);
  pose[kHead].at = {random.uniform(-0.03, 0.03), -0.42};
  for (const int right : {0, 1}) {
    const double outward = right == 1 ? -1 : 1;
    // Angles are in degrees, measured outward from the downward vertical.
    const auto add_limb = [&](KeypointIndex from, KeypointIndex to, double length, double angle) {
      const Point start = pose[from + right].at;
      pose[to + right].at = {start.x + outward * length * std::sin(to_radians(angle)),
                             start.y + length * std::cos(to_radians(angle))};
    };
    pose[kShoulder + right].at = {outward * 0.11, -0.29};
    pose[kHip + right].at = {outward * 0.06, 0};
    const double arm_angle = random.uniform(15, 150);
    add_limb(kShoulder, kElbow, 0.17, arm_angle);
    add_limb(kElbow, kWrist, 0.16, arm_angle + random.uniform(-50, 70));
    const double leg_angle = random.uniform(0, 55);
    add_limb(kHip, kKnee, 0.24, leg_angle);
    add_limb(kKnee, kAnkle, 0.23, leg_angle * random.uniform(-0.2, 1.2));
  }
  return pose;
}

/// The points within `radius` of a line segment.
struct Capsule {
  Point from, to;
  double radius;

  Box get_box() const {
    const Box segment_box = sort_corners({from.x, from.y, to.x, to.y});
    return {segment_box.x1 - radius, segment_box.y1 - radius, segment_box.x2 + radius,
            segment_box.y2 + radius};
  }

  /// The approximate covered fraction of a pixel centered on `point`.
  double get_coverage(Point point) const {
    const Point nearest = project_onto_segment(from, to, point);
    return std::clamp(radius + 0.5 - std::hypot(point.x - nearest.x, point.y - nearest.y), 0.0,
                      1.0);
  }
};

std::vector<Capsule> make_capsules(const Pose& pose, double height, const Skeleton& skeleton) {
  const auto get_midpoint = [&](KeypointIndex left) {
    return Point{(pose[left].at.x + pose[left + 1].at.x) / 2,
                 (pose[left].at.y + pose[left + 1].at.y) / 2};
  };
  const Point head = pose[kHead].at;
  std::vector<Capsule> capsules{{head, head, kHeadRadius * height},
                                {head, get_midpoint(kShoulder), kLimbRadius * height}};
  const Point chest{std::lerp(get_midpoint(kShoulder).x, get_midpoint(kHip).x, 0.15),
                    std::lerp(get_midpoint(kShoulder).y, get_midpoint(kHip).y, 0.15)};
  capsules.push_back({chest, get_midpoint(kHip), kTorsoRadius * height});
  for (const auto& [from, to] : skeleton.edges) {
    if (from != kHead) capsules.push_back({pose[from].at, pose[to].at, kLimbRadius * height});
  }
  return capsules;
}

Box get_capsules_box(const std::vector<Capsule>& capsules) {
  Box box = capsules.front().get_box();
  for (const Capsule& capsule : capsules) {
    const auto [x1, y1, x2, y2] = capsule.get_box();
    box = expand_to_include(expand_to_include(box, {x1, y1}), {x2, y2});
  }
  return box;
}

/// Samples a figure that lies entirely inside the image. Returns its annotation and its capsules.
std::pair<Annotation, std::vector<Capsule>> sample_figure(const Skeleton& skeleton, int image_size,
                                                          Random& random) {
  const double height = image_size * random.uniform(0.35, 0.75);
  Pose pose = sample_pose(random);
  const auto transform_pose = [&](const AffineTransform& affine) {
    for (Keypoint& keypoint : pose) keypoint.at = affine(keypoint.at);
  };
  transform_pose(AffineTransform::from_scale(height).then(
      AffineTransform::from_rotation(random.uniform(-kMaxTilt, kMaxTilt))));
  const Box box = get_capsules_box(make_capsules(pose, height, skeleton));
  transform_pose({.translation = {random.uniform(-box.x1, image_size - box.x2),
                                  random.uniform(-box.y1, image_size - box.y2)}});
  const std::vector<Capsule> capsules = make_capsules(pose, height, skeleton);
  return {
      {.box = get_capsules_box(capsules), .area = kSilhouetteArea * height * height, .pose = pose},
      capsules};
}

void draw_capsule(Image& image, const Capsule& capsule, const SyntheticColor& color) {
  const PixelRect window =
      PixelRect::from_size(image.size).get_overlapping_pixels(capsule.get_box(), 1);
  for (int y = window.y1; y < window.y2; ++y) {
    for (int x = window.x1; x < window.x2; ++x) {
      const double coverage = capsule.get_coverage({x + 0.5, y + 0.5});
      std::uint8_t* pixel = &image.rgb[3 * (Index{y} * image.size.width + x)];
      for (int c = 0; c < 3; ++c) {
        pixel[c] = static_cast<std::uint8_t>(std::lerp(1.0 * pixel[c], color[c], coverage) + 0.5);
      }
    }
  }
}

void mark_occluded_keypoints(std::vector<Annotation>& figures, const Capsule& capsule) {
  for (Annotation& figure : figures) {
    for (Keypoint& keypoint : figure.pose) {
      if (capsule.get_coverage(keypoint.at) > 0.5) keypoint.visibility = Visibility::occluded;
    }
  }
}

ImageRecord generate_figures_image(Index id, const Skeleton& skeleton, int image_size,
                                   Random random) {
  std::vector<SyntheticColor> colors{sample_color(40, 215, random)};
  Image image = render_background(colors.front(), image_size, random);
  ImageRecord record{
      .id = id, .file_name = fmt::format("figures_{:04}.png", id), .size = image.size};
  std::vector<Annotation>& figures = record.annotations;
  const Index target_count = 1 + random.below(kMaxFigures);
  for (int attempt = 0;
       figures.empty() || (std::ssize(figures) < target_count && attempt < kMaxFigureAttempts);
       ++attempt) {
    const auto [figure, capsules] = sample_figure(skeleton, image_size, random);
    const SyntheticColor color = sample_color(0, 255, random);
    const auto contrasts_with = [&](const SyntheticColor& other) {
      return has_contrast(color, other);
    };
    const auto overlaps = [box = figure.box](const Annotation& other) {
      return intersection_area(box, other.box) >
             kMaxOverlap * std::min(box.area(), other.box.area());
    };
    if (!std::ranges::all_of(colors, contrasts_with) || std::ranges::any_of(figures, overlaps))
      continue;
    for (const Capsule& capsule : capsules) {
      draw_capsule(image, capsule, color);
      mark_occluded_keypoints(figures, capsule);
    }
    colors.push_back(color);
    figures.push_back(figure);
  }
  record.pixels = std::make_shared<const Image>(std::move(image));
  return record;
}

}  // namespace

Dataset generate_figures(int image_count, int image_size, std::uint64_t seed) {
  validate_generator_arguments("generate_figures", image_count, image_size);
  const Skeleton skeleton = make_figure_skeleton();
  Dataset dataset{.source = "generated figures",
                  .categories = {{1, "figure", skeleton}},
                  .images = std::vector<ImageRecord>(image_count)};
  parallel_for(image_count, [&](Index i) {
    dataset.images[i] = generate_figures_image(i + 1, skeleton, image_size, Random(seed).fork(i));
  });
  return dataset;
}

}  // namespace falconet
