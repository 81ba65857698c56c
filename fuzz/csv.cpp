#include "falconet/data/io/csv.h"

#include "target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  for (const CsvRow& row : parse_csv(input, '\t')) check_invariant(!row.cells.empty());
  const CsvTable table = parse_csv_table(input, "xmin");
  for (const CsvRow& row : table.rows)
    check_invariant(row.cells.size() == table.column_names.size());
}
