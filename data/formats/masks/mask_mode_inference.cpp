#include "falconet/data/formats/masks/mask_mode_inference.h"

#include <fmt/format.h>

#include <map>

#include "falconet/data/formats/masks/mask_classes.h"
#include "falconet/data/masks/components.h"

namespace falconet {
namespace {

/// Fragments of under a fifth of the largest component, as occlusion leaves, do not count.
Index count_large_components(const Rle& mask) {
  std::vector<Index> areas;
  for (const Rle& component : split_components(mask)) areas.push_back(area(component));
  const Index largest_area = std::ranges::max(areas);
  return std::ranges::count_if(areas, [&](Index value) { return 5 * value >= largest_area; });
}

InferredMaskMode infer_binary_polarity(double white_border_fraction) {
  if (white_border_fraction > kMinBackgroundBorderFraction) return {MaskMode::inverted};
  if (white_border_fraction <= 0.5) return {MaskMode::binary};
  return {
      MaskMode::binary,
      fmt::format("white covers {:.0f}% of the masks' borders, and is read as the objects; set "
                  "data.mask_mode to inverted if the objects are black, and otherwise to binary",
                  100 * white_border_fraction)};
}

InferredMaskMode make_ambiguous_mode(MaskMode mode, std::string_view evidence) {
  return {mode, fmt::format("{}, so the values may be classes or instance ids, and are read as {}; "
                            "set data.mask_mode to semantic for classes, or to instance",
                            evidence, mode == MaskMode::semantic ? "classes" : "instance ids")};
}

}  // namespace

InferredMaskMode infer_mask_mode(std::span<const MaskImage* const> masks, bool has_class_list) {
  std::map<std::string, Index> file_counts;  // By value. White counts as 1, the other "true".
  Index nonempty_count = 0;
  Index region_count = 0;
  double white_border_sum = 0;
  for (const MaskImage* mask : masks) {
    if (mask->regions.empty()) continue;
    ++nonempty_count;
    region_count += std::ssize(mask->regions);
    white_border_sum += mask->white_border_fraction;
    for (const MaskRegion& region : mask->regions) {
      ++file_counts[region.is_white() && mask->regions.size() == 1 ? "1"
                                                                   : format_mask_value(region)];
    }
  }
  if (region_count == 0) return {};
  if (file_counts.size() == 1) {
    return infer_binary_polarity(white_border_sum / static_cast<double>(nonempty_count));
  }
  if (has_class_list) return {MaskMode::semantic};

  // An instance is usually one component, and a class is one per instance.
  constexpr std::size_t kMaxSampledMasks = 1000;
  double component_count = 0;
  double sampled_region_count = 0;
  for (std::size_t i = 0; i < masks.size(); i += masks.size() / kMaxSampledMasks + 1) {
    for (const MaskRegion& region : masks[i]->regions) {
      component_count += static_cast<double>(count_large_components(region.mask));
      ++sampled_region_count;
    }
  }
  if (component_count > 1.5 * sampled_region_count) {
    const double mean_count = component_count / sampled_region_count;
    return make_ambiguous_mode(
        mean_count >= 3 ? MaskMode::semantic : MaskMode::instance,
        fmt::format("a mask value covers {:.1f} separate components on average", mean_count));
  }
  // Instance ids start at the same value in every file, or are random and rarely recur.
  const bool has_common_value = std::ranges::any_of(
      file_counts, [&](const auto& entry) { return entry.second == nonempty_count; });
  if (!has_common_value && region_count >= 2 * std::ssize(file_counts)) {
    return make_ambiguous_mode(MaskMode::instance,
                               "the masks share values, but none is in every mask");
  }
  return {MaskMode::instance};
}

}  // namespace falconet
