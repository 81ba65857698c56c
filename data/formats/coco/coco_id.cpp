#include "falconet/data/formats/coco/coco_id.h"

#include <charconv>
#include <unordered_set>

#include "falconet/data/io/input.h"

namespace falconet {

CocoId read_coco_id(const JsonValue& value) {
  if (!value.is_string()) return value.as_integer();
  std::string text(trim(value.as_string()));
  Index id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  const std::string_view suffix(end, text.data() + text.size());
  if (error == std::errc{} && (suffix.empty() || suffix == ".0")) return id;
  return text;
}

std::string format_coco_id(const CocoId& id) {
  if (const Index* integer = std::get_if<Index>(&id)) return std::to_string(*integer);
  return quote_json(truncate_text(std::get<std::string>(id)));
}

std::vector<Index> assign_integer_ids(const std::vector<CocoId>& ids) {
  std::unordered_set<Index> used_ids;
  for (const CocoId& id : ids) {
    if (const Index* integer = std::get_if<Index>(&id)) used_ids.insert(*integer);
  }
  std::vector<Index> integer_ids;
  Index next_id = 1;
  for (const CocoId& id : ids) {
    while (used_ids.contains(next_id)) ++next_id;
    const Index* integer = std::get_if<Index>(&id);
    integer_ids.push_back(integer != nullptr ? *integer : next_id++);
  }
  return integer_ids;
}

}  // namespace falconet
