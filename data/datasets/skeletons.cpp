#include "falconet/data/datasets/skeletons.h"

#include <algorithm>
#include <ranges>

#include "falconet/core/base/settings.h"
#include "falconet/core/base/text.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

/// Maps the keypoints of a source skeleton to those of a target skeleton, by name.
class KeypointMapping {
 public:
  KeypointMapping(const std::vector<std::string>& source, const std::vector<std::string>& target)
      : target_size_(target.size()) {
    const bool is_identity = source == target;  // Even with duplicate names.
    for (const auto [i, name] : std::views::enumerate(source)) {
      const std::size_t j = is_identity ? i : std::ranges::find(target, name) - target.begin();
      if (j < target_size_) {
        index_pairs_.emplace_back(i, j);
      } else {
        unmatched_names_.push_back(name);
      }
    }
  }

  /// Returns `defaults`, in the target's order, overwritten by the matching source `values`.
  template <class T>
  std::vector<T> reorder(const std::vector<T>& values, std::vector<T> defaults) const {
    for (const auto& [source, target] : index_pairs_) defaults[target] = values[source];
    return defaults;
  }

  /// Keypoints that the source lacks are unlabeled. Empty if the skeletons share no keypoint.
  Pose reorder(const Pose& pose) const {
    if (pose.empty() || index_pairs_.empty()) return {};
    return reorder(pose, Pose(target_size_, {{}, Visibility::unlabeled}));
  }

  /// The source keypoints that the target lacks.
  const std::vector<std::string>& unmatched_names() const { return unmatched_names_; }

 private:
  std::vector<std::pair<std::size_t, std::size_t>> index_pairs_;  ///< (source, target)
  std::vector<std::string> unmatched_names_;
  std::size_t target_size_;
};

}  // namespace

void require_keypoint_limit(Index keypoint_count) {
  require(keypoint_count <= kMaxKeypoints, "a skeleton of {} keypoints exceeds the limit of {}",
          keypoint_count, kMaxKeypoints);
}

Skeleton make_skeleton(std::vector<std::string> names) {
  require_keypoint_limit(std::ssize(names));
  std::vector<double> oks_sigmas = get_default_oks_sigmas(names);
  return {.names = std::move(names), .oks_sigmas = std::move(oks_sigmas)};
}

Skeleton make_numbered_skeleton(Index keypoint_count) {
  require_keypoint_limit(keypoint_count);
  std::vector<std::string> names;
  for (Index k = 1; k <= keypoint_count; ++k) names.push_back(fmt::format("joint_{}", k));
  return make_skeleton(std::move(names));
}

Keypoint make_keypoint(Point point, double visibility) {
  if (visibility <= 0) return {{}, Visibility::unlabeled};
  return {point, visibility < 2 ? Visibility::occluded : Visibility::visible};
}

void set_oks_sigmas(Dataset& dataset, const std::vector<double>& oks_sigmas) {
  for (Category& category : dataset.categories) {
    if (category.skeleton.empty()) continue;
    require_setting(oks_sigmas.size() == category.skeleton.names.size(),
                    "data.spreads has {} OKS sigma(s), but class {} in {} has {} keypoints",
                    oks_sigmas.size(), category.name, dataset.source.string(),
                    category.skeleton.names.size());
    category.skeleton.oks_sigmas = oks_sigmas;
  }
  dataset.has_user_oks_sigmas = true;
}

void reorder_keypoints(ImageRecord& image, const std::vector<std::string>& source_names,
                       const std::vector<std::string>& target_names) {
  const KeypointMapping mapping(source_names, target_names);
  for (Annotation& annotation : image.annotations)
    annotation.pose = mapping.reorder(annotation.pose);
}

void remap_keypoints(Dataset& dataset, std::span<const int> new_labels,
                     std::vector<Category>& new_categories) {
  std::vector<KeypointMapping> mappings;  // Indexed by the old label.
  for (const auto [category, new_label] : std::views::zip(dataset.categories, new_labels)) {
    const Skeleton& source = category.skeleton;
    Skeleton& target = new_categories[new_label].skeleton;
    const KeypointMapping& mapping = mappings.emplace_back(source.names, target.names);
    if (dataset.has_user_oks_sigmas) {
      target.oks_sigmas = mapping.reorder(source.oks_sigmas, target.oks_sigmas);
    }
    if (mapping.unmatched_names().empty() || target.empty()) continue;
    dataset.problems.push_back(
        {dataset.source,
         fmt::format("the model's class {} lacks these keypoints, so they are not evaluated: {}",
                     category.name, join_strings(mapping.unmatched_names()))});
  }
  for (ImageRecord& image : dataset.images) {
    for (Annotation& annotation : image.annotations) {
      annotation.pose = mappings[annotation.label].reorder(annotation.pose);
    }
  }
}

void drop_unmatched_keypoints(Dataset& dataset, std::size_t model_class_count) {
  const auto model_categories = std::span(dataset.categories).first(model_class_count);
  for (Category& category : std::span(dataset.categories).subspan(model_class_count)) {
    const auto match = std::ranges::find_if(model_categories, [&](const Category& other) {
      return other.skeleton.names == category.skeleton.names;
    });
    category.skeleton = match != model_categories.end() ? match->skeleton : Skeleton{};
  }
  for (ImageRecord& image : dataset.images) {
    for (Annotation& annotation : image.annotations) {
      if (dataset.categories[annotation.label].skeleton.empty()) annotation.pose.clear();
    }
  }
}

void copy_missing_skeletons(const std::vector<Category>& source,
                            std::vector<Category>& categories) {
  for (const Category& category : source) {
    if (category.skeleton.empty()) continue;
    const std::optional<int> label = find_label(categories, category);
    if (label && categories[*label].skeleton.empty()) {
      categories[*label].skeleton = category.skeleton;
    }
  }
}

}  // namespace falconet
