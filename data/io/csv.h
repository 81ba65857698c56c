#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "falconet/core/base/index.h"

namespace falconet {

struct CsvRow {
  Index line = 0;  ///< The 1-based line number at which the row starts.
  std::vector<std::string> cells;
};

/// Inside a quoted cell, delimiters and line breaks are literal, and "" is an escaped quote.
std::vector<CsvRow> parse_csv(std::string_view text, char delimiter);

/// A CSV file with a header. Column names are stored and looked up as their lowercase letters and
/// digits, so "X_min" is "xmin".
struct CsvTable {
  std::vector<std::string> column_names;
  std::vector<CsvRow> rows;  ///< Cells are trimmed, and there is at least one per column.

  /// The index of the first of `names` that is a column.
  std::optional<std::size_t> find_column(std::initializer_list<std::string_view> names) const;

  /// Like find_column, but throws if none of `names` is a column.
  std::size_t get_column(std::initializer_list<std::string_view> names) const;
};

/// True if one of the first lines of `text` is a header with the column `column_name`.
bool has_csv_column(std::string_view text, std::string_view column_name);

/// The header is the first line with the column `column_name`, and determines the delimiter: a
/// comma, semicolon, tab or bar. Lines above it, empty rows and repeated headers are skipped.
CsvTable parse_csv_table(std::string_view text, std::string_view column_name);

}  // namespace falconet
