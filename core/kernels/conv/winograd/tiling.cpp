#include "falconet/core/kernels/conv/winograd/tiling.h"

namespace falconet::kernels::winograd {
namespace {

constexpr Index kOutOfBounds = -(Index{1} << 60);

/// The layout of a row or column of images along one dimension.
struct AxisLayout {
  AxisLayout(const ConvShape& shape, Index Size2d::* dimension, Index images)
      : period(
            std::max(shape.input.*dimension + shape.padding.*dimension, shape.output.*dimension)),
        tile_count(ceil_div((images - 1) * period + shape.output.*dimension, 4)) {
    const Index tiles_per_image = ceil_div(shape.output.*dimension, 4);
    if (images * tiles_per_image > tile_count) return;
    is_tile_aligned = true;
    period = 4 * tiles_per_image;
    tile_count = images * tiles_per_image;
  }

  Index period;  // The distance from the start of one image to the start of the next.
  Index tile_count;
  bool is_tile_aligned = false;  // If true, no tile spans two images.
};

Index count_grid_tiles(const ConvShape& shape, Size2d images) {
  return AxisLayout(shape, &Size2d::y, images.y).tile_count *
         AxisLayout(shape, &Size2d::x, images.x).tile_count;
}

/// The grid of images (rows, columns) that needs the fewest tiles.
Size2d choose_image_grid(const ConvShape& shape) {
  Size2d best{shape.batch, 1};
  for (Index columns = 2; columns <= std::min<Index>(shape.batch, 8); ++columns) {
    const Size2d candidate{shape.batch / columns, columns};
    if (candidate.area() == shape.batch &&
        count_grid_tiles(shape, candidate) < count_grid_tiles(shape, best))
      best = candidate;
  }
  return best;
}

}  // namespace

Tiling::Tiling(const ConvShape& shape)
    : shape_(shape),
      rows_(make_axis(shape, &Size2d::y, choose_image_grid(shape))),
      columns_(make_axis(shape, &Size2d::x, choose_image_grid(shape))),
      zeros_(std::max(shape.in_channels, shape.out_channels)) {}

Index Tiling::count_tiles(const ConvShape& shape) {
  return shape.batch > 0 ? count_grid_tiles(shape, choose_image_grid(shape)) : 0;
}

Tiling::AxisOffsets Tiling::make_axis(const ConvShape& shape, Index Size2d::* dimension,
                                      Size2d images) {
  const AxisLayout layout(shape, dimension, images.*dimension);
  const bool is_vertical = dimension == &Size2d::y;
  const auto get_offset = [&](Index tile, Index step, Size2d size, Index channels) {
    const Index position = 4 * tile + step;
    const Index image = (layout.is_tile_aligned ? 4 * tile : position) / layout.period;
    const Index position_in_image = position - image * layout.period;
    if (image >= images.*dimension || !Range{0, size.*dimension}.contains(position_in_image))
      return kOutOfBounds;
    return channels * (is_vertical ? image * images.x * size.area() + position_in_image * size.x
                                   : image * size.area() + position_in_image);
  };
  AxisOffsets axis;
  for (Index tile = 0; tile < layout.tile_count && shape.batch > 0; ++tile) {
    auto& inputs = axis.inputs.emplace_back();
    auto& outputs = axis.outputs.emplace_back();
    for (Index i = 0; i < 6; ++i)
      inputs[i] = get_offset(tile, i - shape.padding.*dimension, shape.input, shape.in_channels);
    for (Index i = 0; i < 4; ++i)
      outputs[i] = get_offset(tile, i, shape.output, shape.out_channels);
  }
  return axis;
}

template <size_t kTileSize>
Tile<const float, kTileSize> Tiling::make_tile(const float* image,
                                               const std::array<Index, kTileSize>& rows,
                                               const std::array<Index, kTileSize>& columns,
                                               Index channels) const {
  Tile<const float, kTileSize> result;
  result.prefetch_offset = 4 * channels;
  for (size_t i = 0; i < kTileSize; ++i) {
    for (size_t j = 0; j < kTileSize; ++j) {
      const Index offset = rows[i] + columns[j];
      result[i * kTileSize + j] = offset >= 0 ? image + offset : zeros_.data();
    }
  }
  return result;
}

Tile<const float, 6> Tiling::get_input_tile(const float* x, Index tile) const {
  return make_tile(x, rows_.inputs[tile / columns_.tile_count()],
                   columns_.inputs[tile % columns_.tile_count()], shape_.in_channels);
}

Tile<const float, 4> Tiling::get_output_gradient_tile(const float* dy, Index tile) const {
  return make_tile(dy, rows_.outputs[tile / columns_.tile_count()],
                   columns_.outputs[tile % columns_.tile_count()], shape_.out_channels);
}

OutputOffsets Tiling::get_output_offsets(Index tile) const {
  const auto& rows = rows_.outputs[tile / columns_.tile_count()];
  const auto& columns = columns_.outputs[tile % columns_.tile_count()];
  OutputOffsets offsets{{}, 4 * shape_.out_channels};
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = rows[i / 4] + columns[i % 4];
  return offsets;
}

}  // namespace falconet::kernels::winograd
