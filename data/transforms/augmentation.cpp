#include "falconet/data/transforms/augmentation.h"

#include <array>

#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

struct AugmentationField {
  const char* name;
  double Augmentation::* member;
  Settings::Limits limits;
  const char* help;
};

constexpr auto kAugmentationFields = std::to_array<AugmentationField>({
    {"flip", &Augmentation::flip, {0, 1}, "Probability of a horizontal flip"},
    {"vertical_flip", &Augmentation::vertical_flip, {0, 1}, "Probability of a vertical flip"},
    {"min_scale", &Augmentation::min_scale, {0.01, 16}, "Minimum random scale factor"},
    {"max_scale",
     &Augmentation::max_scale,
     {0.01, 16},
     "Maximum random scale factor; the image is cropped to the input size"},
    {"stretch", &Augmentation::stretch, {0, 2}, "Maximum change of the log aspect ratio"},
    {"shift", &Augmentation::shift, {0, 1}, "Maximum translation, as a fraction of the input size"},
    {"rotation", &Augmentation::rotation, {0, 180}, "Maximum rotation in degrees"},
    {"mosaic", &Augmentation::mosaic, {0, 1}, "Probability of a mosaic of four images"},
    {"mixup", &Augmentation::mixup, {0, 1}, "Probability of blending two images (mixup)"},
    {"copy_paste",
     &Augmentation::copy_paste,
     {0, 1},
     "Probability of pasting the instances of another image; requires masks"},
    {"size_jitter",
     &Augmentation::size_jitter,
     {0, 0.9},
     "Multi-scale training: maximum relative change of a batch's image size, in multiples of 32"},
    {"first_size",
     &Augmentation::first_size,
     {0.1, 1},
     "Progressive resizing: initial image size factor, which reaches 1 halfway through the run"},
    {"calm",
     &Augmentation::calm,
     {0, 1},
     "Final fraction of the run with half-strength augmentation and no mosaic or mixup"},
    {"balance",
     &Augmentation::balance,
     {0, 1},
     "Each instance's loss weight is proportional to class_count ^ -balance; 0 disables class "
     "weighting"},
    {"colour",
     &Augmentation::color,
     {0, 1},
     "Strength of color jitter (brightness, contrast, saturation and hue)"},
});

}  // namespace

void bind(Settings& settings, Augmentation& augmentation) {
  for (const auto& [name, member, limits, help] : kAugmentationFields) {
    settings.bind(fmt::format("augment.{}", name), augmentation.*member, limits, help);
  }
  require_setting(augmentation.min_scale <= augmentation.max_scale,
                  "setting augment.min_scale: {} is above augment.max_scale, {}",
                  augmentation.min_scale, augmentation.max_scale);
}

void validate(const Augmentation& augmentation) {
  for (const auto& [name, member, limits, help] : kAugmentationFields) {
    require_in_range(name, augmentation.*member, limits.low, limits.high);
  }
  require(augmentation.min_scale <= augmentation.max_scale,
          "max_scale is {}, but must be at least min_scale, {}", augmentation.max_scale,
          augmentation.min_scale);
}

Augmentation Augmentation::apply_schedule(double progress) const {
  Augmentation scheduled = *this;
  if (calm == 0 || progress < 1 - calm) return scheduled;
  scheduled.min_scale = std::sqrt(min_scale);
  scheduled.max_scale = std::sqrt(max_scale);
  scheduled.stretch /= 2;
  scheduled.shift /= 2;
  scheduled.color /= 2;
  scheduled.mosaic = scheduled.mixup = 0;
  return scheduled;
}

}  // namespace falconet
