#include "falconet/layers/detection/anchors.h"

#include <cmath>

#include "falconet/core/structures/tensor_conversion.h"
#include "falconet/layers/ops.h"

namespace falconet {
namespace {

/// An anchor's center within its cell, in cells.
double get_anchor_offset(AnchorPlacement placement) {
  return placement == AnchorPlacement::centre ? 0.5 : 0;
}

}  // namespace

Tensor make_cell_anchors(std::span<const double> sizes, std::span<const double> aspect_ratios,
                         AnchorPlacement placement) {
  std::vector<Box> anchors;
  for (const double aspect_ratio : aspect_ratios) {
    for (const double size : sizes) {
      Point half{size / std::sqrt(aspect_ratio) / 2, size * std::sqrt(aspect_ratio) / 2};
      if (placement == AnchorPlacement::corner)
        half = {std::nearbyint(half.x), std::nearbyint(half.y)};
      anchors.push_back({-half.x, -half.y, half.x, half.y});
    }
  }
  return to_tensor(anchors);
}

std::vector<Box> make_anchors(Size2d grid_size, Size2d input_size, std::span<const double> sizes,
                              std::span<const double> aspect_ratios, AnchorPlacement placement) {
  const std::vector<Box> cell_anchors =
      to_boxes(make_cell_anchors(sizes, aspect_ratios, placement));
  const auto get_center = [&](Index cell, Index cell_count, Index pixel_count) {
    const Index stride = pixel_count / cell_count;
    return (static_cast<double>(cell) + get_anchor_offset(placement)) * static_cast<double>(stride);
  };
  std::vector<Box> anchors;
  anchors.reserve(grid_size.area() * cell_anchors.size());
  for (Index row = 0; row < grid_size.y; ++row) {
    for (Index column = 0; column < grid_size.x; ++column) {
      const double x = get_center(column, grid_size.x, input_size.x);
      const double y = get_center(row, grid_size.y, input_size.y);
      for (const auto& [x1, y1, x2, y2] : cell_anchors)
        anchors.push_back({x + x1, y + y1, x + x2, y + y2});
    }
  }
  return anchors;
}

Tensor select_anchors(const Tensor& indices, const Tensor& grid_size, const Tensor& input_size,
                      const Tensor& cell_anchors, AnchorPlacement placement) {
  const Tensor cell_indices = floor_divide(indices, cell_anchors.size(0));
  const Tensor width = select(grid_size, 0, 0);
  const Tensor cells =
      stack({remainder(cell_indices, width), floor_divide(cell_indices, width)}, 1);
  const Tensor centers = (cells.to(DType::float64) + get_anchor_offset(placement)) *
                         floor_divide(input_size, grid_size);
  return concatenate({centers, centers}, 1) +
         index_select(cell_anchors, 0, remainder(indices, cell_anchors.size(0)));
}

}  // namespace falconet
