// InstanceHandler's drawing of boxes, masks, skeletons and class labels.
#include <map>
#include <ranges>

#include "falconet/data/predictions/instance_handler.h"
#include "falconet/data/visualization/primitives.h"

namespace falconet {
namespace {

/// Every color is light enough to be the background of black text.
constexpr std::array<RgbColor, 10> kPalette{{{255, 105, 97},
                                             {72, 219, 120},
                                             {90, 175, 255},
                                             {255, 214, 64},
                                             {222, 130, 255},
                                             {64, 224, 220},
                                             {255, 159, 56},
                                             {190, 235, 70},
                                             {255, 150, 200},
                                             {170, 165, 255}}};
constexpr RgbColor kIgnoredColor{190, 190, 190};
/// The first keypoint of a left-right pair, an unpaired keypoint, and the second of a pair.
constexpr std::array<RgbColor, 3> kKeypointColors{{{255, 60, 0}, {255, 255, 255}, {0, 110, 255}}};
constexpr double kMaskOpacity = 0.45;

struct StyledInstance {
  const Prediction* instance;
  RgbColor color;
  std::string label_suffix;  ///< Text after the class name.
};

/// One color per class, or one per instance if there is a single class.
RgbColor choose_color(int label, Index instance_index, const std::vector<Category>& categories) {
  return kPalette[(categories.size() > 1 ? label : instance_index) % kPalette.size()];
}

/// Cycles through three shades of `color`, to distinguish adjacent masks of one class.
RgbColor get_shade(RgbColor color, int shade_index) {
  constexpr std::array kBrightness{1.0, 0.4, 0.7};
  for (std::uint8_t& channel : color) {
    channel = static_cast<std::uint8_t>(channel * kBrightness[shade_index % kBrightness.size()]);
  }
  return color;
}

void draw_mask(Image& image, const Rle& mask, const RgbColor& color) {
  for_each_column_run(mask, [&](double x, double y1, double y2) {
    fill_box(image, {x, y1, x + 1, y2}, color, kMaskOpacity);
  });
}

void draw_skeleton(Image& image, const Pose& keypoints, const Skeleton& skeleton, int line_width,
                   const RgbColor& color) {
  if (keypoints.empty()) return;
  require(keypoints.size() == skeleton.names.size(),
          "an instance has {} keypoints, but its skeleton has {}", keypoints.size(),
          skeleton.names.size());
  for (const auto& [from, to] : skeleton.edges) {
    if (keypoints[from].is_labeled() && keypoints[to].is_labeled()) {
      draw_line(image, keypoints[from].at, keypoints[to].at, line_width + 1, color);
    }
  }
  const std::optional<std::vector<int>> flip_indices = get_flip_indices(skeleton.names);
  for (const auto& [index, keypoint] : std::views::enumerate(keypoints)) {
    if (!keypoint.is_labeled()) continue;
    const Index side = flip_indices ? std::clamp<Index>(index - (*flip_indices)[index], -1, 1) : 0;
    draw_line(image, keypoint.at, keypoint.at, 2 * line_width + 1, kKeypointColors[side + 1]);
  }
}

/// Draws all masks, then all lines, then all labels, so that no mask tints a box and no line
/// crosses a label.
void draw_instances(Image& image, const std::vector<StyledInstance>& instances,
                    const std::vector<Category>& categories) {
  const int line_width = get_line_width(image);
  const auto snap_to_pixels = [&](const Box& box) {
    return PixelRect::from_size(image.size).get_overlapping_pixels(box).box();
  };
  std::map<RgbColor, int> mask_counts;
  for (const auto& [instance, color, label_suffix] : instances) {
    if (instance->mask) draw_mask(image, *instance->mask, get_shade(color, mask_counts[color]++));
  }
  for (const auto& [instance, color, label_suffix] : instances) {
    draw_box(image, snap_to_pixels(instance->box), line_width, color);
    draw_skeleton(image, instance->joints, get_category(*instance, categories).skeleton, line_width,
                  color);
  }
  for (const auto& [instance, color, label_suffix] : instances) {
    const std::string name = transliterate_to_ascii(get_category(*instance, categories).name);
    draw_label(image, fmt::format("{:.40}{}", name, label_suffix), snap_to_pixels(instance->box),
               line_width, color);
  }
}

}  // namespace

void InstanceHandler::draw_predictions(Image& image, const std::vector<Prediction>& predictions,
                                       const std::vector<Category>& categories) const {
  std::vector<StyledInstance> styled;
  for (const auto& [index, prediction] : std::views::enumerate(predictions)) {
    styled.push_back({&prediction, choose_color(prediction.label, index, categories),
                      fmt::format(" {:.2f}", prediction.score)});
  }
  std::ranges::stable_sort(styled, {},
                           [](const StyledInstance& item) { return item.instance->score; });
  draw_instances(image, styled, categories);
}

void InstanceHandler::draw_ground_truth(Image& image, const Sample& sample,
                                        const std::vector<Category>& categories) const {
  std::vector<Prediction> instances(sample.objects.size());
  std::vector<StyledInstance> styled;
  for (const auto& [index, object] : std::views::enumerate(sample.objects)) {
    Prediction& instance = instances[index];
    instance = {.label = object.label, .box = object.box, .joints = object.pose};
    if (object.mask) instance.mask = paste_mask(*object.mask, image.size);
    styled.push_back({&instance,
                      object.crowd ? kIgnoredColor : choose_color(object.label, index, categories),
                      object.weight < 1 ? fmt::format(" {:.2f}", object.weight) : ""});
  }
  draw_instances(image, styled, categories);
}

}  // namespace falconet
