#include "falconet/data/datasets/tasks/keypoints.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <mdspan>

#include "falconet/data/datasets/alignment_transform.h"
#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/json/json.h"

namespace falconet {
namespace {

class KeypointTaskHandler final : public TaskHandler {
 public:
  bool has_ground_truth(const ImageRecord& image) const override {
    return std::ranges::any_of(image.annotations, [](const Annotation& annotation) {
      return std::ranges::any_of(annotation.pose, &Keypoint::is_labeled);
    });
  }

  /// A pose's box is the bounding box of its keypoints, which is empty for a single keypoint.
  void require_trainable(const Dataset& dataset, std::string_view model_name) const override {
    require(get_shared_skeleton(dataset.categories).names.size() != 1,
            "{}: {} needs at least two keypoints per instance, but the dataset has one; annotate "
            "it as a small box",
            dataset.source.string(), model_name);
  }

  void transform_labels(ImageRecord& image, const AlignmentTransform& transform) const override {
    for (Annotation& annotation : image.annotations) {
      for (Keypoint& keypoint : annotation.pose) {
        if (keypoint.is_labeled()) keypoint.at = transform.apply(keypoint.at);
      }
    }
  }

  /// Marks the keypoints outside the image as unlabeled.
  std::optional<std::string> clean_field(Annotation& annotation,
                                         ImageSize image_size) const override {
    constexpr double kTolerance = 1;  // In pixels.
    int outside_count = 0;
    for (Keypoint& keypoint : annotation.pose) {
      const auto [x, y] = keypoint.at;
      const double overflow = std::max({-x, -y, x - image_size.width, y - image_size.height});
      if (!keypoint.is_labeled() || overflow <= kTolerance) continue;
      keypoint = {{}, Visibility::unlabeled};
      ++outside_count;
    }
    if (outside_count == 0) return std::nullopt;
    return fmt::format("has {} keypoint(s) outside the image; marked as unlabeled", outside_count);
  }

  std::string format_coco_field(const Annotation& annotation) const override {
    if (annotation.pose.empty()) return {};
    std::vector<double> values;
    for (const auto& [point, visibility] : annotation.pose) {
      values.insert(values.end(), {point.x, point.y, static_cast<double>(visibility)});
    }
    return fmt::format(R"("keypoints":[{}],"num_keypoints":{})", fmt::join(values, ","),
                       std::ranges::count_if(annotation.pose, &Keypoint::is_labeled));
  }
};

}  // namespace

const TaskHandler& get_keypoint_task_handler() {
  static const KeypointTaskHandler kHandler;
  return kHandler;
}

Pose read_coco_keypoints(const JsonValue& keypoints) {
  const std::vector<double> values = keypoints.as_coordinates();
  require(values.size() % 3 == 0,
          "keypoints must be (x, y, visibility) triplets, but has {} numbers", values.size());
  Pose pose(values.size() / 3);
  const std::mdspan triplets(values.data(), pose.size(), 3);
  for (std::size_t k = 0; k < pose.size(); ++k) {
    pose[k] = make_keypoint({triplets[k, 0], triplets[k, 1]}, triplets[k, 2]);
  }
  return pose;
}

Skeleton read_coco_skeleton(const JsonValue& category) {
  const std::optional<JsonValue> keypoints = category.find("keypoints");
  if (!keypoints) return {};
  std::vector<std::string> names;
  for (const JsonValue& name : keypoints->items()) names.emplace_back(trim(name.as_string()));
  Skeleton skeleton = make_skeleton(std::move(names));

  std::vector<std::vector<double>> edges;
  if (const auto array = category.find("skeleton")) {
    for (const JsonValue& edge : array->items()) edges.push_back(edge.as_coordinates());
  }
  // COCO's keypoint indices are 1-based, but those of some exporters are 0-based.
  const auto has_zero = [](const auto& edge) { return std::ranges::contains(edge, 0); };
  const int base = std::ranges::any_of(edges, has_zero) ? 0 : 1;
  const auto is_valid_index = [&](double index) {
    return index >= base && index < base + std::ssize(skeleton.names);
  };
  for (const std::vector<double>& edge : edges) {
    if (edge.size() != 2 || !std::ranges::all_of(edge, is_valid_index)) continue;
    skeleton.edges.emplace_back(edge[0] - base, edge[1] - base);
  }
  return skeleton;
}

std::string format_coco_skeleton(const Skeleton& skeleton) {
  std::vector<std::string> edges;
  edges.reserve(skeleton.edges.size());
  for (const auto& [from, to] : skeleton.edges) {
    edges.push_back(fmt::format("[{},{}]", from + 1, to + 1));
  }
  return fmt::format(R"("keypoints":{},"skeleton":[{}])", format_json_strings(skeleton.names),
                     join_strings(edges, ","));
}

std::optional<std::string> match_keypoint_count(Pose& pose, Skeleton& skeleton) {
  if (pose.empty()) return std::nullopt;
  if (skeleton.empty()) skeleton = make_numbered_skeleton(std::ssize(pose));
  const std::size_t keypoint_count = pose.size();
  if (keypoint_count == skeleton.names.size()) return std::nullopt;
  pose.clear();
  return fmt::format("has {} keypoint(s), but its category has {}; the keypoints are dropped",
                     keypoint_count, skeleton.names.size());
}

}  // namespace falconet
