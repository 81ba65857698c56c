#pragma once

#include "falconet/core/base/settings.h"

namespace falconet {

/// A model file or a run lists every setting that existed when it was saved. Adds each newer
/// setting with the value that reproduces the behavior of that version.
SettingTexts migrate_settings(SettingTexts saved);

/// Returns `saved` as the layer `source`, above a layer with what migrate_settings() adds.
SettingLayers make_saved_layers(SettingSource source, const SettingTexts& saved);

}  // namespace falconet
