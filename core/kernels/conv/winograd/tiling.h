// Partitions a batch's output into 4 x 4 tiles.
//
// A single 10 x 10 feature map needs nine tiles, of which a third is wasted. The images of a batch
// are therefore tiled as one grid, separated only by shared padding, whenever that needs fewer
// tiles.
#pragma once

#include <vector>

#include "falconet/core/kernels/conv/winograd/transforms.h"
#include "falconet/core/kernels/range.h"

namespace falconet::kernels::winograd {

class Tiling {
 public:
  explicit Tiling(const ConvShape& shape);

  /// Equals Tiling(shape).tiles().size(), without building the offset tables.
  static Index count_tiles(const ConvShape& shape);

  Range tiles() const { return {0, rows_.tile_count() * columns_.tile_count()}; }

  Tile<const float, 6> get_input_tile(const float* x, Index tile) const;
  Tile<const float, 4> get_output_gradient_tile(const float* dy, Index tile) const;
  OutputOffsets get_output_offsets(Index tile) const;

 private:
  /// For each tile along one axis, the contribution of its rows or columns to a pixel's offset in
  /// the input and in the output. Positions outside every image make the total offset negative.
  struct AxisOffsets {
    std::vector<std::array<Index, 6>> inputs;
    std::vector<std::array<Index, 4>> outputs;

    Index tile_count() const { return std::ssize(outputs); }
  };

  static AxisOffsets make_axis(const ConvShape& shape, Index Size2d::* dimension, Size2d images);

  template <size_t kTileSize>
  Tile<const float, kTileSize> make_tile(const float* image,
                                         const std::array<Index, kTileSize>& rows,
                                         const std::array<Index, kTileSize>& columns,
                                         Index channels) const;

  const ConvShape& shape_;
  AxisOffsets rows_, columns_;
  std::vector<float> zeros_;
};

}  // namespace falconet::kernels::winograd
