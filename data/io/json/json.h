// A wrapper of simdjson for reading user files.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "falconet/core/base/files.h"
#include "falconet/core/base/index.h"

namespace falconet {

/// A view of a JSON value. It stores the value's key, which its error messages name.
class JsonValue {
 public:
  bool is_object() const;
  bool is_array() const;
  bool is_string() const;
  bool is_number() const;
  std::string_view key() const { return key_; }

  /// Throws unless this is an object that contains `key`.
  JsonValue operator[](std::string_view key) const;

  /// Returns nullopt if the value at `key` is missing, null or an empty array.
  std::optional<JsonValue> find(std::string_view key) const;

  /// True if the value at `key` is true or a nonzero number.
  bool get_flag(std::string_view key) const;

  // The conversions throw on a type mismatch, except for what annotation tools commonly export:
  // quoted numbers, integers written as 7.0, and class names written as integers.

  double as_number() const;
  double as_coordinate() const;  ///< A number whose magnitude is at most kMaxCoordinate.
  Index as_integer() const;
  std::string as_string() const;
  std::vector<double> as_coordinates() const;
  std::vector<JsonValue> items() const;    ///< The elements of an array.
  std::vector<JsonValue> members() const;  ///< The values of an object.

 private:
  friend struct JsonAccess;
  /// A simdjson::dom::element, type-erased because simdjson's header is slow to compile.
  std::array<std::uint64_t, 2> element_{};
  std::string_view key_;
};

/// Owns JSON text and the values parsed from it. Error messages do not include the file name.
class JsonDocument {
 public:
  /// The unparsed text of each element of an array of objects.
  using Rows = std::vector<std::string_view>;

  explicit JsonDocument(std::string_view text);
  static JsonDocument read(const Path& path);
  JsonDocument(JsonDocument&&) noexcept;
  ~JsonDocument();

  /// Parses the whole text. The result is valid until the next parse.
  JsonValue root();

  /// Splits the arrays at `keys` of the root object into rows. A root array is returned under
  /// keys[0]. Parsing row by row takes a fraction of the memory of parsing the whole document.
  std::map<std::string, Rows> split_arrays(const std::vector<std::string>& keys) const;

  /// Parses and visits each row. An Error is rethrown with the prefix "name[index]: ".
  ///
  /// If `group_by` is set, rows are stably sorted by the integer at that key. The records built
  /// from a group are then adjacent in memory, which on a large file saves a cache miss per access.
  void for_each(const Rows& rows, std::string_view name,
                const std::function<void(JsonValue)>& visit, std::string_view group_by = "");

 private:
  JsonDocument();
  struct State;
  std::unique_ptr<State> state_;
};

/// True if any of `keys` occurs as a key in the first 16 KiB of the file, which may be invalid
/// JSON.
bool sniff_json_keys(const Path& path, std::initializer_list<std::string_view> keys);

bool is_utf8(std::string_view text);

/// Escapes and quotes `text` as a JSON string literal.
std::string quote_json(std::string_view text);

/// Formats a JSON array of strings.
std::string format_json_strings(const std::vector<std::string>& strings);

}  // namespace falconet
