#include "falconet/models/detection_limits.h"

#include <algorithm>
#include <array>

#include "falconet/models/preset.h"

namespace falconet {
namespace {

constexpr Index kMaxDetectionLimit = 100'000;

struct LimitSetting {
  const char* key;
  int per_detection;  ///< The ratio to detect.max_detections: NMS removes duplicates.
  bool bounds_detection_count = false;
};

constexpr auto kLimitSettings = std::to_array<LimitSetting>({
    {"detect.max_detections", 1, true},
    {"detect.candidates", 10, true},
    {"refine.poses", 2, true},
    {"rpn.test_before_nms", 6},
    {"rpn.test_after_nms", 2, true},
    {"rpn.train_before_nms", 4},
    {"rpn.train_after_nms", 2},
});

/// Calls visit(limit, entry) for each row of kLimitSettings that the model binds.
void for_each_limit(const Settings& settings, const auto& visit) {
  for (const Settings::Entry& entry : settings.entries()) {
    const auto limit = std::ranges::find(kLimitSettings, entry.key, &LimitSetting::key);
    if (limit != kLimitSettings.end()) visit(*limit, entry);
  }
}

}  // namespace

std::optional<int> choose_dense_detection_limit(Index max_object_count) {
  if (max_object_count <= kMaxSparseObjectCount) return std::nullopt;
  return static_cast<int>(std::min(round_up(2 * max_object_count, 100), kMaxDetectionLimit));
}

SettingTexts raise_detection_limits(const Settings& settings, int max_detections) {
  SettingTexts overrides;
  for_each_limit(settings, [&](const LimitSetting& limit, const Settings::Entry& entry) {
    const auto required = static_cast<int>(
        std::min(1.0 * limit.per_detection * max_detections, entry.limits.value().high));
    if (required > std::get<int>(entry.value)) overrides[entry.key] = std::to_string(required);
  });
  return overrides;
}

std::optional<int> find_detection_limit(const Settings& settings) {
  std::optional<int> smallest;
  for_each_limit(settings, [&](const LimitSetting& limit, const Settings::Entry& entry) {
    const int value = std::get<int>(entry.value);
    if (limit.bounds_detection_count) smallest = std::min(smallest.value_or(value), value);
  });
  return smallest;
}

void add_dense_image_defaults(Blueprint& blueprint, const Settings& settings) {
  // A model that was trained on sparse images must not pass its limits on to a dense dataset.
  for_each_limit(settings, [&](const LimitSetting& limit, const Settings::Entry& /*entry*/) {
    blueprint.not_inherited.emplace_back(limit.key);
  });
  blueprint.adapt = [adapt = blueprint.adapt, settings](const DatasetStatistics& statistics) {
    const std::optional<int> limit = choose_dense_detection_limit(statistics.max_object_count);
    return merge_settings(adapt ? adapt(statistics) : SettingTexts(),
                          limit ? raise_detection_limits(settings, *limit) : SettingTexts());
  };
}

}  // namespace falconet
