#include "falconet/core/base/setting_layers.h"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "falconet/core/base/error.h"

namespace falconet {
namespace {

constexpr int kMaxSettingsDepth = 8;

void flatten_settings(const nlohmann::ordered_json& object, const std::string& prefix,
                      SettingTexts& texts) {
  for (const auto& [name, value] : object.items()) {
    if (value.is_object()) {
      flatten_settings(value, prefix + name + ".", texts);
    } else {
      texts[prefix + name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
}

}  // namespace

SettingTexts parse_settings(std::string_view json, std::string_view origin) {
  using nlohmann::ordered_json;
  const auto check_depth = [&](int depth, ordered_json::parse_event_t, const ordered_json&) {
    require(depth <= kMaxSettingsDepth, "{}: settings nest more than {} levels deep", origin,
            kMaxSettingsDepth);
    return true;
  };
  try {
    const ordered_json object = ordered_json::parse(json, check_depth);
    require(object.is_object(), "{}: expected a JSON object of settings", origin);
    SettingTexts texts;
    flatten_settings(object, "", texts);
    return texts;
  } catch (const ordered_json::exception& error) {
    fail("{}: malformed JSON: {}", origin, error.what());
  }
}

std::string_view get_source_name(SettingSource source) {
  static constexpr std::array kNames{"default",      "preset",          "from scratch", "derived",
                                     "dataset",      "initial weights", "demo",         "migration",
                                     "model file",   "saved run",       "config file",  "caller",
                                     "command line", "Plan field"};
  static_assert(kNames.size() == std::to_underlying(SettingSource::plan_field) + 1);
  return kNames[std::to_underlying(source)];
}

SettingLayers& SettingLayers::add(SettingSource source, const SettingTexts& texts) {
  for (const auto& [key, text] : texts) {
    const Value* current = find(key);
    if (current == nullptr || current->source <= source) overwrite(source, key, text);
  }
  return *this;
}

void SettingLayers::overwrite(SettingSource source, const std::string& key, std::string text) {
  values_[key] = {std::move(text), source};
}

const SettingLayers::Value* SettingLayers::find(const std::string& key) const {
  const auto position = values_.find(key);
  return position != values_.end() ? &position->second : nullptr;
}

SettingTexts SettingLayers::get_texts() const {
  SettingTexts texts;
  for (const auto& [key, value] : values_) texts.emplace(key, value.text);
  return texts;
}

}  // namespace falconet
