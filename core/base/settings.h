// Named settings, as given by `--set KEY=VALUE`, `--config FILE` and model files. Code keeps its
// options in plain structs. Each struct binds its fields to keys once, with a range and a help
// line, and that one function serves parsing, validation, serialization and listing.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "falconet/core/base/error.h"
#include "falconet/core/base/index.h"
#include "falconet/core/base/setting_layers.h"

namespace falconet {

/// An unknown setting or an invalid value. The program reports it as a usage error.
class SettingError : public Error {
 public:
  using Error::Error;
};

template <class... Args>
void require_setting(bool condition, fmt::format_string<const Args&...> message,
                     const Args&... args) {
  if (!condition) throw SettingError(fmt::vformat(message, fmt::make_format_args(args...)));
}

class Settings {
 public:
  /// An inclusive range.
  struct Limits {
    double low, high;
  };

  /// A bound setting, with its resolved value.
  struct Entry {
    std::string key;
    std::variant<bool, int, double, std::string, std::vector<double>> value;
    std::string help;
    std::optional<Limits> limits;      ///< Only for a number or a list of numbers.
    std::vector<std::string> choices;  ///< Empty unless the setting is an enumeration.
    SettingSource source = SettingSource::built_in;

    std::string text() const;
  };

  explicit Settings(const SettingTexts& overrides = {}) {
    layers_.add(SettingSource::caller, overrides);
  }
  explicit Settings(SettingLayers layers) : layers_(std::move(layers)) {}

  // If a layer has `key`, bind() validates that value and writes it to `field`. Either way it then
  // records the field's value in the entry for `key`.

  void bind(const std::string& key, bool& field, std::string_view help);
  void bind(const std::string& key, int& field, Limits limits, std::string_view help);
  void bind(const std::string& key, double& field, Limits limits, std::string_view help);
  void bind(const std::string& key, std::vector<double>& field, Limits limits,
            std::string_view help);
  void bind(const std::string& key, std::string& field, const std::vector<std::string>& choices,
            std::string_view help);

  /// Binds an arbitrary string.
  void bind(const std::string& key, std::string& field, std::string_view help);

  /// Binds an enumeration. `names` are in the order of the enumerators.
  template <class Enum>
    requires std::is_enum_v<Enum>
  void bind(const std::string& key, Enum& field, const std::vector<std::string>& names,
            std::string_view help) {
    std::string name = names.at(static_cast<size_t>(field));
    bind(key, name, names, help);
    field = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  }

  /// Binds a list of enumerators, written as comma-separated names.
  template <class Enum>
    requires std::is_enum_v<Enum>
  void bind(const std::string& key, std::vector<Enum>& field, const std::vector<std::string>& names,
            std::string_view help) {
    std::vector<size_t> indices(field.size());
    std::ranges::transform(field, indices.begin(),
                           [](Enum value) { return static_cast<size_t>(value); });
    bind_choice_list(key, indices, names, help);
    field.clear();
    for (const size_t index : indices) field.push_back(static_cast<Enum>(index));
  }

  /// The values that later calls of bind() read.
  SettingLayers& layers() { return layers_; }
  /// Sets the source that later calls of bind() record for a key that no layer has.
  void set_fallback_source(SettingSource source) { fallback_source_ = source; }

  /// Throws if a layer has a key that was never bound, and suggests the most similar key.
  void require_all_known() const;

  /// Every bound setting, in the order of first binding.
  const std::vector<Entry>& entries() const { return entries_; }
  /// Throws if `key` was never bound.
  const Entry& get_entry(const std::string& key) const;
  /// The value of every entry, as text.
  SettingTexts get_texts() const;
  /// The entries as a JSON object that parse_settings() reads back.
  std::string json() const;

 private:
  const std::string* find_text(const std::string& key) const;
  void record_entry(Entry entry);
  void bind_choice_list(const std::string& key, std::vector<size_t>& indices,
                        const std::vector<std::string>& names, std::string_view help);

  SettingLayers layers_;
  SettingSource fallback_source_ = SettingSource::built_in;
  std::vector<Entry> entries_;
};

}  // namespace falconet
