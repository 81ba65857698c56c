#include "falconet/data/io/json/json.h"

#include <simdjson.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "falconet/core/base/mapped_file.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/limits.h"

namespace falconet {

using simdjson::dom::element;

struct JsonAccess {
  static element unwrap(const JsonValue& value) { return std::bit_cast<element>(value.element_); }

  static JsonValue wrap(element node, std::string_view key) {
    JsonValue value;
    value.element_ = std::bit_cast<decltype(value.element_)>(node);
    value.key_ = key;
    return value;
  }
};

namespace {

static_assert(kMaxJsonDepth == simdjson::DEFAULT_MAX_DEPTH);

[[noreturn]] void throw_type_error(const JsonValue& value, std::string_view expected) {
  const element node = JsonAccess::unwrap(value);
  const char* actual = node.is_object()   ? "an object"
                       : node.is_array()  ? "an array"
                       : node.is_string() ? "a string"
                       : node.is_number() ? "a number"
                       : node.is_bool()   ? "a boolean"
                                          : "null";
  fail("{} must be {}, but is {}", truncate_text(value.key()), expected, actual);
}

simdjson::dom::array get_array(const JsonValue& value) {
  if (!value.is_array()) throw_type_error(value, "an array");
  return JsonAccess::unwrap(value).get_array().value_unsafe();
}

simdjson::dom::object get_object(const JsonValue& value) {
  if (!value.is_object()) throw_type_error(value, "an object");
  return JsonAccess::unwrap(value).get_object().value_unsafe();
}

[[noreturn]] void throw_depth_error() {
  fail("the JSON nesting depth exceeds the limit of {} levels", kMaxJsonDepth);
}

template <class T>
T value_or_throw(simdjson::simdjson_result<T> result) {
  if (result.error() == simdjson::MEMALLOC) throw std::bad_alloc();
  if (result.error() == simdjson::DEPTH_ERROR) throw_depth_error();
  if (result.error()) fail("not valid JSON: {}", simdjson::error_message(result.error()));
  return std::move(result).value_unsafe();
}

/// Throws the first syntax error of `text`, if any. simdjson does not report positions, so this
/// parses the text again with nlohmann-json, and discards the values.
void require_json_syntax(std::string_view text) {
  require(!trim(text).empty(), "not valid JSON: the text is empty");
  try {
    std::ignore = nlohmann::json::parse(text, [](int depth, auto, auto&) {
      if (depth > kMaxJsonDepth) throw_depth_error();
      return false;
    });
  } catch (const nlohmann::json::parse_error& error) {
    const std::string_view prefix = text.substr(0, error.byte - 1);  // `byte` is 1-based.
    // The message is "CONTEXT - CAUSE; last read: 'TEXT'", and TEXT may be long or not UTF-8.
    std::string_view cause = error.what();
    const bool has_trailing_content = cause.ends_with("expected end of input");
    cause = cause.substr(0, cause.find("; last read"));
    cause.remove_prefix(cause.contains(" - ") ? cause.find(" - ") + 3 : 0);
    if (has_trailing_content) cause = "trailing content after the root value";
    if (trim(prefix).ends_with(',') && text.find_first_of("]}", prefix.size()) == prefix.size()) {
      cause = "trailing comma before the closing bracket";
    }
    if (!is_utf8(text)) cause = "the file is not UTF-8; save it as UTF-8";
    fail("not valid JSON at line {}, column {}: {}", std::ranges::count(prefix, '\n') + 1,
         prefix.size() - prefix.rfind('\n'), cause);
  } catch (const nlohmann::json::out_of_range&) {
    fail("not valid JSON: a number exceeds the range of a 64-bit float");
  }
}

/// Calls `parse`. If that throws and `text` has a syntax error, throws the syntax error instead.
template <class Parse>
auto with_syntax_errors(std::string_view text, const Parse& parse) {
  try {
    return parse();
  } catch (const Error&) {
    require_json_syntax(text);
    throw;
  }
}

JsonDocument::Rows split_rows(simdjson::ondemand::array array, std::string_view name) {
  JsonDocument::Rows rows;
  for (auto item : array) {
    auto row = item.get_object();
    require(row.error() != simdjson::INCORRECT_TYPE, "{}[{}]: must be an object", name,
            rows.size());
    rows.push_back(value_or_throw(value_or_throw(row).raw_json()));
  }
  return rows;
}

std::map<std::string, JsonDocument::Rows> split_root_arrays(std::string_view text,
                                                            const std::vector<std::string>& keys) {
  simdjson::ondemand::parser parser;
  auto root = value_or_throw(parser.iterate(text, text.size() + simdjson::SIMDJSON_PADDING));
  std::map<std::string, JsonDocument::Rows> arrays;
  if (value_or_throw(root.type()) == simdjson::ondemand::json_type::array) {
    arrays[keys.at(0)] = split_rows(value_or_throw(root.get_array()), keys[0]);
  } else {
    for (auto member : value_or_throw(root.get_object())) {
      const std::string key(value_or_throw(member.unescaped_key()));
      if (!std::ranges::contains(keys, key) || value_or_throw(member.value().is_null())) continue;
      auto array = member.value().get_array();
      require(array.error() != simdjson::INCORRECT_TYPE, "{} must be an array", key);
      require(arrays.emplace(key, split_rows(value_or_throw(array), key)).second,
              "duplicate key \"{}\"", key);
    }
  }
  require(root.current_location().error() == simdjson::OUT_OF_BOUNDS,
          "not valid JSON: trailing content after the root value");
  return arrays;
}

/// The first run of digits in the value of `quoted_key`, or 0. The row is not parsed, so this is
/// only a hint.
Index scan_integer(std::string_view row, std::string_view quoted_key) {
  const std::size_t offset = row.find_first_of("0123456789,", row.find(quoted_key));
  Index value = 0;
  if (offset != row.npos) std::from_chars(row.data() + offset, row.data() + row.size(), value);
  return value;
}

}  // namespace

bool JsonValue::is_object() const { return JsonAccess::unwrap(*this).is_object(); }
bool JsonValue::is_array() const { return JsonAccess::unwrap(*this).is_array(); }
bool JsonValue::is_string() const { return JsonAccess::unwrap(*this).is_string(); }
bool JsonValue::is_number() const { return JsonAccess::unwrap(*this).is_number(); }

JsonValue JsonValue::operator[](std::string_view key) const {
  element member;
  require(!get_object(*this).at_key(key).get(member), "has no \"{}\" key", key);
  return JsonAccess::wrap(member, key);
}

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
  element member;
  if (get_object(*this).at_key(key).get(member) || member.is_null()) return std::nullopt;
  const JsonValue value = JsonAccess::wrap(member, key);
  if (value.is_array() && get_array(value).size() == 0) return std::nullopt;
  return value;
}

bool JsonValue::get_flag(std::string_view key) const {
  const std::optional<JsonValue> value = find(key);
  if (!value) return false;
  const element node = JsonAccess::unwrap(*value);
  return node.is_bool() ? node.get_bool().value_unsafe() : value->as_number() != 0;
}

double JsonValue::as_number() const {
  double value = 0;
  if (!JsonAccess::unwrap(*this).get(value)) return value;
  if (!is_string()) throw_type_error(*this, "a number");
  return parse_number(as_string(), key_);
}

double JsonValue::as_coordinate() const { return validate_coordinate(as_number(), key_); }

Index JsonValue::as_integer() const {
  Index value = 0;
  if (!JsonAccess::unwrap(*this).get(value)) return value;
  const double real = as_number();
  require(real == std::floor(real) && std::abs(real) < 0x1p53,
          "{} must be an integer of at most 15 digits, but is {}", key_, real);
  return static_cast<Index>(real);
}

std::string JsonValue::as_string() const {
  const element node = JsonAccess::unwrap(*this);
  if (node.is_int64()) return std::to_string(as_integer());
  if (!is_string()) throw_type_error(*this, "a string");
  return std::string(node.get_string().value_unsafe());
}

std::vector<double> JsonValue::as_coordinates() const {
  const simdjson::dom::array array = get_array(*this);
  std::vector<double> values;
  values.reserve(array.size());
  for (const element item : array) {
    double value = 0;
    const bool is_valid = !item.get(value) && std::abs(value) <= kMaxCoordinate;  // The fast path.
    values.push_back(is_valid ? value : JsonAccess::wrap(item, key_).as_coordinate());
  }
  return values;
}

std::vector<JsonValue> JsonValue::items() const {
  std::vector<JsonValue> values;
  for (const element item : get_array(*this)) values.push_back(JsonAccess::wrap(item, key_));
  return values;
}

std::vector<JsonValue> JsonValue::members() const {
  std::vector<JsonValue> values;
  for (const auto [key, value] : get_object(*this)) values.push_back(JsonAccess::wrap(value, key));
  return values;
}

struct JsonDocument::State {
  // Either `file` or `buffer` holds the text. Both are padded, since simdjson reads beyond the end.
  std::optional<MappedFile> file;
  simdjson::padded_string buffer;
  simdjson::dom::parser parser;

  std::string_view get_text() const {
    return strip_byte_order_mark(file ? file->bytes() : std::string_view(buffer));
  }

  JsonValue parse(std::string_view text) {
    const element root = with_syntax_errors(
        get_text(), [&] { return value_or_throw(parser.parse(text.data(), text.size(), false)); });
    return JsonAccess::wrap(root, "the JSON root");
  }
};

JsonDocument::JsonDocument() : state_(std::make_unique<State>()) {}
JsonDocument::JsonDocument(std::string_view text) : JsonDocument() { state_->buffer = text; }
JsonDocument::JsonDocument(JsonDocument&&) noexcept = default;
JsonDocument::~JsonDocument() = default;

JsonDocument JsonDocument::read(const Path& path) {
  JsonDocument json;
  require_input_file(path);
  json.state_->file.emplace(path, simdjson::SIMDJSON_PADDING);
  return json;
}

JsonValue JsonDocument::root() { return state_->parse(state_->get_text()); }

std::map<std::string, JsonDocument::Rows> JsonDocument::split_arrays(
    const std::vector<std::string>& keys) const {
  const std::string_view text = state_->get_text();
  return with_syntax_errors(text, [&] { return split_root_arrays(text, keys); });
}

void JsonDocument::for_each(const Rows& rows, std::string_view name,
                            const std::function<void(JsonValue)>& visit,
                            std::string_view group_by) {
  const std::string quoted_key = fmt::format("\"{}\"", group_by);
  std::vector<std::pair<Index, std::size_t>> order(rows.size());  // (group, row index)
  for (std::size_t i = 0; i < rows.size(); ++i) {
    order[i] = {group_by.empty() ? 0 : scan_integer(rows[i], quoted_key), i};
  }
  if (!group_by.empty()) std::ranges::sort(order);

  // The sorted order accesses the file randomly, so each row is prefetched: first its string_view,
  // then its text.
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i + 8 < order.size()) {
      __builtin_prefetch(&rows[order[i + 8].second]);
      __builtin_prefetch(rows[order[i + 4].second].data());
      const std::string_view next_row = rows[order[i + 1].second];
      for (std::size_t offset = 0; offset < next_row.size(); offset += 64) {
        __builtin_prefetch(next_row.data() + offset);
      }
    }
    const std::size_t row_index = order[i].second;
    try {
      visit(state_->parse(rows[row_index]));
    } catch (const Error& error) {
      fail("{}[{}]: {}", name, row_index, error.what());
    }
  }
}

bool sniff_json_keys(const Path& path, std::initializer_list<std::string_view> keys) {
  const std::string prefix = read_file_prefix(path, 1 << 14);
  return std::ranges::any_of(keys, [&](std::string_view key) {
    const std::string quoted_key = fmt::format("\"{}\"", key);
    for (auto offset = prefix.find(quoted_key); offset != prefix.npos;
         offset = prefix.find(quoted_key, offset + 1)) {
      const std::string_view rest = std::string_view(prefix).substr(offset + quoted_key.size());
      if (trim(rest).starts_with(':')) return true;
    }
    return false;
  });
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::string quote_json(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string format_json_strings(const std::vector<std::string>& strings) {
  std::vector<std::string> literals;
  std::ranges::transform(strings, std::back_inserter(literals), quote_json);
  return fmt::format("[{}]", join_strings(literals, ","));
}

}  // namespace falconet
