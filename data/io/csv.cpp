#include "falconet/data/io/csv.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "falconet/data/io/input.h"

namespace falconet {
namespace {

struct CsvHeader {
  TextLine line;
  char delimiter = ',';
};

std::string normalize_column_name(std::string_view cell) {
  std::string name = to_lower(cell);
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  return name;
}

std::optional<CsvHeader> find_csv_header(std::string_view text, std::string_view column_name) {
  constexpr std::size_t kSearchBytes = 1 << 14;
  for (const TextLine& line : split_lines(text.substr(0, kSearchBytes))) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
      const std::vector<std::string_view> cells = split_words(line.text, {&delimiter, 1});
      if (cells.size() > 1 && std::ranges::contains(cells, column_name, normalize_column_name)) {
        return CsvHeader{line, delimiter};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<CsvRow> parse_csv(std::string_view text, char delimiter) {
  std::vector<CsvRow> rows;
  bool in_quotes = false;
  for (const TextLine& line : split_lines(text)) {
    if (in_quotes) {
      rows.back().cells.back() += '\n';
    } else {
      rows.push_back({line.number, {""}});
    }
    std::vector<std::string>& cells = rows.back().cells;
    char previous = 0;
    // split_lines trims a line's leading tabs, which delimit empty cells.
    const std::string_view before = text.substr(0, line.text.data() - text.data());
    if (delimiter == '\t' && !in_quotes) {
      cells.resize(before.size() - before.find_last_not_of('\t'));
    }
    for (const char c : line.text) {
      if (c == '"') {
        if (!in_quotes && previous == '"') cells.back() += c;
        in_quotes = !in_quotes;
      } else if (c == delimiter && !in_quotes) {
        cells.emplace_back();
      } else {
        cells.back() += c;
      }
      previous = c;
    }
  }
  if (in_quotes) fail("line {}: unterminated quoted cell", rows.back().line);
  return rows;
}

std::optional<std::size_t> CsvTable::find_column(
    std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto match = std::ranges::find(column_names, name);
    if (match != column_names.end()) return match - column_names.begin();
  }
  return std::nullopt;
}

std::size_t CsvTable::get_column(std::initializer_list<std::string_view> names) const {
  const std::optional<std::size_t> column = find_column(names);
  if (!column) fail("the CSV header has no column {}", *names.begin());
  require(std::ranges::count(column_names, column_names[*column]) == 1,
          "the CSV header has the column {} more than once", column_names[*column]);
  return *column;
}

bool has_csv_column(std::string_view text, std::string_view column_name) {
  return find_csv_header(text, column_name).has_value();
}

CsvTable parse_csv_table(std::string_view text, std::string_view column_name) {
  constexpr std::size_t kMaxColumns = 1000;
  const std::optional<CsvHeader> header = find_csv_header(text, column_name);
  if (!header) fail("the CSV header has no column {}", column_name);
  CsvTable table;
  for (CsvRow& row : parse_csv(text, header->delimiter)) {
    if (row.line < header->line.number) continue;
    for (std::string& cell : row.cells) cell = std::string(trim(cell));
    auto names = row.cells | std::views::transform(normalize_column_name);
    if (table.column_names.empty()) {
      require(row.cells.size() <= kMaxColumns, "the CSV header exceeds the limit of {} columns",
              kMaxColumns);
      table.column_names.assign_range(names);
      continue;
    }
    if (std::ranges::all_of(row.cells, &std::string::empty) ||
        std::ranges::equal(names, table.column_names)) {
      continue;
    }
    const std::size_t column_count = table.column_names.size();
    require(std::ranges::all_of(row.cells | std::views::drop(column_count), &std::string::empty),
            "line {}: has {} cells, but the header has {}", row.line, row.cells.size(),
            column_count);
    row.cells.resize(column_count);
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace falconet
