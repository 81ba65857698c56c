// The dense predictions of a one-stage detector. Every cell of every pyramid level has the same
// number of priors, or slots: its anchors, or its boxes in an anchor-free model. They are indexed
// by level, row, column and prior.
#pragma once

#include <span>
#include <vector>

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/layers/ops/image/roi.h"

namespace falconet {

/// The location of one prior.
struct GridSlot {
  Index level, row, column;
  Index index_in_cell;  ///< The index among the priors of its cell.
  double stride;

  /// The center of its cell, in input pixels.
  Point centre() const {
    return {(static_cast<double>(column) + 0.5) * stride,
            (static_cast<double>(row) + 0.5) * stride};
  }
};

/// The locations of R priors.
struct PriorLocations {
  Tensor levels;           ///< int64 [R]
  Tensor indices_in_cell;  ///< int64 [R]
  Tensor cells;            ///< int64 [R, 2]: the column and the row.
  Tensor strides;          ///< float64 [R, 1]
  Tensor centers;          ///< float64 [R, 2]: x and y of the cell, in input pixels.
};

class SlotGrid {
 public:
  struct Level {
    Size2d cells;
    double stride;
  };

  SlotGrid(std::vector<Level> levels, Index per_cell);
  /// With this constructor, locate() exports for any input size.
  SlotGrid(const Pyramid& pyramid, Index per_cell);

  const std::vector<Level>& levels() const { return levels_; }
  Index per_cell() const { return per_cell_; }
  /// The number of priors in one image.
  Index size() const { return offsets_.back(); }

  GridSlot operator[](Index index) const;
  Index get_index(Index level, Index row, Index column, Index index_in_cell) const {
    return offsets_[level] + (row * levels_[level].cells.x + column) * per_cell_ + index_in_cell;
  }

  /// operator[] for int64 `indices` [R].
  PriorLocations locate(const Tensor& indices) const;
  /// locate() for every prior, in order.
  PriorLocations locate_all() const;

  /// Joins one map [N, H, W, per_cell() x V] for each level into [N, size(), V].
  Tensor flatten(std::span<const Tensor> feature_maps) const;

 private:
  /// int64 [levels]: the number of priors in each level.
  Tensor count_priors() const;

  std::vector<Level> levels_;
  Index per_cell_;
  std::vector<Index> offsets_{0};  ///< The index of each level's first prior, and then size().
  Tensor level_sizes_;             ///< int64 [levels, 2]: the width and the height, in cells.
};

}  // namespace falconet
