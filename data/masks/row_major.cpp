#include "falconet/data/masks/row_major.h"

#include "falconet/data/io/limits.h"

namespace falconet {

// A column's run begins or ends where a pixel differs from the pixel above it. Those pixels are the
// XOR of the mask with the mask shifted down by one row, and the run bounds of an XOR are the
// sorted bounds of both operands. The cost is thus proportional to the perimeter, not to the area.
std::vector<PixelSpan> get_column_spans(const RowMajorMask& mask, ImageSize size) {
  std::vector<Index> xor_bounds = mask.run_bounds;
  for (const Index bound : mask.run_bounds) xor_bounds.push_back(bound + mask.width);
  std::ranges::sort(xor_bounds);

  std::vector<Index> column_bounds;
  Index crossing_count = 0;
  for (std::size_t i = 0; i + 1 < xor_bounds.size(); i += 2) {
    crossing_count += xor_bounds[i + 1] - xor_bounds[i];
    require(crossing_count <= kMaxPolygonCrossings,
            "a mask's outline exceeds the limit of {} intersections with pixel columns",
            kMaxPolygonCrossings);
    for (Index index = xor_bounds[i]; index < xor_bounds[i + 1]; ++index) {
      const Index x = mask.left + index % mask.width;
      const Index y = std::clamp<Index>(mask.top + index / mask.width, 0, size.height);
      if (x >= 0 && x < size.width) column_bounds.push_back(x * size.height + y);
    }
  }
  std::ranges::sort(column_bounds);

  std::vector<PixelSpan> spans;
  for (std::size_t i = 0; i + 1 < column_bounds.size(); i += 2) {
    spans.push_back({column_bounds[i], column_bounds[i + 1]});
  }
  return spans;
}

}  // namespace falconet
