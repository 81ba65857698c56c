#include "falconet/data/formats/masks/mask_classes.h"

#include <ranges>

#include "falconet/data/io/input.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

Rgb parse_class_color(std::string_view text) {
  const std::vector<std::string_view> channels = split_words(text);
  require(channels.size() == 3, "expected a color R,G,B, but got \"{}\"", truncate_text(text));
  Rgb color{};
  for (auto [level, channel] : std::views::zip(color, channels)) {
    const double value = parse_number(channel, "a color channel");
    require_in_range("a color channel", value, 0, 255);
    level = static_cast<std::uint8_t>(value);
  }
  return color;
}

}  // namespace

std::optional<std::string> MaskClasses::find_name(const MaskRegion& region) const {
  if (const auto entry = names_by_color.find(region.color); entry != names_by_color.end()) {
    return entry->second;
  }
  if (region.id && *region.id < std::ssize(names)) return names[*region.id];
  return std::nullopt;
}

MaskClasses parse_mask_classes(std::string_view text) {
  MaskClasses classes;
  for (const TextLine& line : split_lines(text)) {
    if (line.text.starts_with('#') || line.text == "__ignore__") continue;
    require(std::ssize(classes.names) <= kMaxClasses, "has more than the limit of {} classes",
            kMaxClasses);
    const bool has_fields = std::ranges::count(line.text, ':') >= 2;
    const std::size_t name_end = has_fields ? line.text.find(':') : line.text.size();
    const std::string name(trim(line.text.substr(0, name_end)));
    require(!name.empty(), "line {}: the class name is empty", line.number);
    if (classes.names.empty() && !is_background_class(name)) classes.names = {"background"};
    classes.names.push_back(name);
    if (!has_fields) continue;
    const std::string_view fields = line.text.substr(name_end + 1);
    const std::string_view color_text = fields.substr(0, fields.find(':'));
    if (color_text.empty()) continue;
    const Rgb color = with_error_context(fmt::format("line {}", line.number),
                                         [&] { return parse_class_color(color_text); });
    // Black is the background, and is also the color of every small id of a 16-bit mask.
    if (color != Rgb{}) classes.names_by_color.emplace(color, name);
  }
  return classes;
}

bool is_background_class(std::string_view name) {
  std::string word = to_lower(name);
  std::erase(word, '_');
  return word == "background" || word == "bg" || word == "ignore" || word == "void" ||
         word == "unlabeled" || word == "unlabelled";
}

std::string format_mask_value(const MaskRegion& region) {
  if (region.id) return std::to_string(*region.id);
  return fmt::format("#{:02X}{:02X}{:02X}", region.color[0], region.color[1], region.color[2]);
}

}  // namespace falconet
