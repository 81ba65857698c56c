// Anchor boxes, tiled over a feature map.
#pragma once

#include <span>
#include <vector>

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/core/structures/geometry.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

enum class AnchorPlacement {
  centre,  ///< On the center of each cell.
  corner,  ///< On the cell's top-left corner, with integer coordinates, as in torchvision.
};

/// The anchors of one cell, centered on the origin: float64 [A, 4], ordered by aspect ratio and
/// then by size. An anchor has area size^2, and aspect ratio = height / width.
Tensor make_cell_anchors(std::span<const double> sizes, std::span<const double> aspect_ratios,
                         AnchorPlacement placement);

/// The anchors of a feature map of `grid_size` cells over an input of `input_size` pixels, ordered
/// by row, column, and then as in make_cell_anchors().
std::vector<Box> make_anchors(Size2d grid_size, Size2d input_size, std::span<const double> sizes,
                              std::span<const double> aspect_ratios, AnchorPlacement placement);

/// The rows `indices` of make_anchors(), as float64 [R, 4], without generating the others. Each
/// size is int64 [2]: a width and a height.
Tensor select_anchors(const Tensor& indices, const Tensor& grid_size, const Tensor& input_size,
                      const Tensor& cell_anchors, AnchorPlacement placement);

}  // namespace falconet
