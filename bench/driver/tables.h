// Lists of boxes and similar records reach the scripts as the rows of a 2-D tensor.
#pragma once

#include <ranges>

#include "falconet/core/structures/geometry.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet::driver {

inline Tensor make_table(const std::vector<double>& values, Index column_count) {
  return Tensor::of({std::ssize(values) / column_count, column_count}, values, DType::float64);
}

/// The rows of a row-major table, as tuples of `kColumnCount` values.
template <size_t kColumnCount>
auto view_rows(const std::vector<double>& values) {
  return values | std::views::adjacent<kColumnCount> | std::views::stride(kColumnCount);
}

/// Appends a row of `prefix`, x1, y1, x2, y2.
inline void append_box_row(std::vector<double>& values, std::initializer_list<double> prefix,
                           const Box& box) {
  values.insert(values.end(), prefix);
  values.insert(values.end(), {box.x1, box.y1, box.x2, box.y2});
}

}  // namespace falconet::driver
