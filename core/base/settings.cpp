#include "falconet/core/base/settings.h"

#include <fmt/ranges.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <sstream>

#include "falconet/core/base/text.h"

namespace falconet {
namespace {

constexpr size_t kMaxListLength = 64;
constexpr double kMinKeySimilarity = 0.3;

template <class Number>
Number parse_setting_number(const std::string& key, std::string_view text,
                            Settings::Limits limits) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  require_setting(error == std::errc() && end == text.data() + text.size() && value >= limits.low &&
                      value <= limits.high,
                  "setting {}: expected {} from {} to {}, but got \"{}\"", key,
                  std::is_integral_v<Number> ? "an integer" : "a number", limits.low, limits.high,
                  text);
  return value;
}

/// Splits `a,b,c` or a JSON list into items.
std::vector<std::string> split_setting_list(const std::string& key, std::string text) {
  std::ranges::replace_if(text, [](char c) { return std::string_view(",[]\"").contains(c); }, ' ');
  std::istringstream stream(text);
  std::vector<std::string> items;
  for (std::string item; stream >> item;) items.push_back(item);
  require_setting(!items.empty() && items.size() <= kMaxListLength,
                  "setting {}: expected 1 to {} items, but got {}", key, kMaxListLength,
                  items.size());
  return items;
}

size_t get_choice_index(const std::string& key, const std::string& text,
                        const std::vector<std::string>& choices) {
  const auto position = std::ranges::find(choices, text);
  require_setting(position != choices.end(), "setting {}: expected one of {}, but got \"{}\"", key,
                  join_strings(choices), text);
  return position - choices.begin();
}

/// Scores `entry` as a correction of `unknown_key`: the similarity of the keys, plus 1 if their
/// last components are equal or the help line ends with that component (`learning_rate`).
double score_key_match(std::string_view unknown_key, const Settings::Entry& entry) {
  const auto get_last_component = [](std::string_view key) {
    return std::string(key.substr(key.rfind('.') + 1));
  };
  std::string name = get_last_component(unknown_key);
  const bool matches_name = name == get_last_component(entry.key);
  std::ranges::replace(name, '_', ' ');
  const bool matches_help = name.contains(' ') && entry.help.ends_with(name);
  return compute_bigram_similarity(unknown_key, entry.key) + (matches_name || matches_help ? 1 : 0);
}

}  // namespace

std::string Settings::Entry::text() const {
  if (const auto* list = std::get_if<std::vector<double>>(&value)) {
    return fmt::format("{}", fmt::join(*list, ","));
  }
  return std::visit([](const auto& scalar) { return fmt::format("{}", scalar); }, value);
}

const std::string* Settings::find_text(const std::string& key) const {
  const SettingLayers::Value* value = layers_.find(key);
  return value != nullptr ? &value->text : nullptr;
}

void Settings::record_entry(Entry entry) {
  const SettingLayers::Value* value = layers_.find(entry.key);
  entry.source = value != nullptr ? value->source : fallback_source_;
  const auto existing = std::ranges::find(entries_, entry.key, &Entry::key);
  if (existing != entries_.end()) {
    *existing = std::move(entry);
  } else {
    entries_.push_back(std::move(entry));
  }
}

void Settings::bind(const std::string& key, bool& field, std::string_view help) {
  if (const std::string* text = find_text(key)) {
    require_setting(*text == "true" || *text == "false",
                    "setting {}: expected true or false, but got \"{}\"", key, *text);
    field = *text == "true";
  }
  record_entry({key, field, std::string(help)});
}

void Settings::bind(const std::string& key, int& field, Limits limits, std::string_view help) {
  if (const std::string* text = find_text(key))
    field = parse_setting_number<int>(key, *text, limits);
  record_entry({key, field, std::string(help), limits});
}

void Settings::bind(const std::string& key, double& field, Limits limits, std::string_view help) {
  if (const std::string* text = find_text(key))
    field = parse_setting_number<double>(key, *text, limits);
  record_entry({key, field, std::string(help), limits});
}

void Settings::bind(const std::string& key, std::vector<double>& field, Limits limits,
                    std::string_view help) {
  if (const std::string* text = find_text(key)) {
    field.clear();
    for (const std::string& item : split_setting_list(key, *text))
      field.push_back(parse_setting_number<double>(key, item, limits));
  }
  record_entry({key, field, std::string(help), limits});
}

void Settings::bind(const std::string& key, std::string& field,
                    const std::vector<std::string>& choices, std::string_view help) {
  if (const std::string* text = find_text(key))
    field = choices[get_choice_index(key, *text, choices)];
  record_entry({key, field, std::string(help), std::nullopt, choices});
}

void Settings::bind(const std::string& key, std::string& field, std::string_view help) {
  if (const std::string* text = find_text(key)) field = *text;
  record_entry({key, field, std::string(help)});
}

void Settings::bind_choice_list(const std::string& key, std::vector<size_t>& indices,
                                const std::vector<std::string>& names, std::string_view help) {
  if (const std::string* text = find_text(key)) {
    indices.clear();
    for (const std::string& item : split_setting_list(key, *text))
      indices.push_back(get_choice_index(key, item, names));
  }
  std::string list;
  for (const size_t index : indices) list += (list.empty() ? "" : ",") + names[index];
  record_entry({key, list, std::string(help), std::nullopt, names});
}

void Settings::require_all_known() const {
  for (const auto& item : layers_.values()) {
    const std::string& key = item.first;
    if (std::ranges::contains(entries_, key, &Entry::key)) continue;
    const auto score = [&](const Entry& entry) { return score_key_match(key, entry); };
    const auto best = std::ranges::max_element(entries_, {}, score);
    const bool has_suggestion = best != entries_.end() && score(*best) >= kMinKeySimilarity;
    throw SettingError(fmt::format("unknown setting {}{}", key,
                                   has_suggestion ? "; did you mean " + best->key + "?" : ""));
  }
}

const Settings::Entry& Settings::get_entry(const std::string& key) const {
  const auto entry = std::ranges::find(entries_, key, &Entry::key);
  require_setting(entry != entries_.end(), "unknown setting {}", key);
  return *entry;
}

SettingTexts Settings::get_texts() const {
  SettingTexts texts;
  for (const Entry& entry : entries_) texts.emplace(entry.key, entry.text());
  return texts;
}

std::string Settings::json() const {
  using nlohmann::ordered_json;
  ordered_json object = ordered_json::object();
  for (const Entry& entry : entries_) {
    std::visit([&](const auto& value) { object[entry.key] = value; }, entry.value);
  }
  return object.dump(2, ' ', false, ordered_json::error_handler_t::replace);
}

}  // namespace falconet
