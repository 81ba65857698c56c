#include "falconet/train/checkpoint/migration.h"

#include <array>

namespace falconet {
namespace {

struct AddedSetting {
  const char* key;
  const char* legacy_value;
  const char* marker_key;  ///< An older key that is present in every file to which `key` applies.
};

constexpr std::array kAddedSettings{
    AddedSetting{"train.precision", "fp32", "train.save_seconds"},
    AddedSetting{"contour.convolutions", "0", "shape.gain"},
    AddedSetting{"augment.first_size", "1", "train.save_seconds"},
    AddedSetting{"augment.balance", "0", "train.save_seconds"},
    AddedSetting{"augment.calm", "0", "train.save_seconds"},
    AddedSetting{"augment.copy_paste", "0", "train.save_seconds"},
    AddedSetting{"train.fixed_statistics", "0", "train.save_seconds"},
    AddedSetting{"box.iou_scores", "false", "box.width"},
    AddedSetting{"detect.voting", "false", "box.width"},
    AddedSetting{"detect.voting", "false", "yolo.slots"},
    AddedSetting{"mask.gain", "1", "mask.width"},
    AddedSetting{"mask.rescore", "false", "mask.width"},
    // Format version 2.
    AddedSetting{"input.reduce_jpeg", "false", "input.max_aspect"},
    AddedSetting{"input.stretch_16_bit", "false", "input.max_aspect"},
    AddedSetting{"input.blend_alpha", "false", "input.max_aspect"},
    AddedSetting{"data.voc_origin", "1", "train.save_seconds"},
    AddedSetting{"data.mask_mode", "instance", "train.save_seconds"},
};

}  // namespace

SettingTexts migrate_settings(SettingTexts saved) {
  // Every file that Falconet saves has this key, and a handwritten one is unlikely to.
  if (!saved.contains("input.max_aspect")) return saved;
  for (const auto& [key, legacy_value, marker_key] : kAddedSettings) {
    if (saved.contains(marker_key)) saved.emplace(key, legacy_value);
  }
  return saved;
}

SettingLayers make_saved_layers(SettingSource source, const SettingTexts& saved) {
  SettingLayers layers;
  layers.add(SettingSource::migration, migrate_settings(saved)).add(source, saved);
  return layers;
}

}  // namespace falconet
