#include "falconet/data/masks/mask_patch.h"

#include <numeric>

#include "falconet/data/transforms/image_transform.h"
#include "falconet/data/transforms/resample.h"

namespace falconet {
namespace {

constexpr std::uint8_t kFullCoverage = 255;

/// Composes `transform` with the translation that moves the top-left of `region` to the origin.
AxisAlignedTransform translate_to_origin(AxisAlignedTransform transform, const PixelRect& region) {
  transform.x.offset -= region.x1;
  transform.y.offset -= region.y1;
  return transform;
}

/// Computes the cells in `region`. `to_grid` maps original image coordinates to cell coordinates.
Mask resample_patch(const MaskPatch& patch, const AffineTransform& to_grid, const PixelRect& region,
                    const Box& frame) {
  Mask mask{frame, region.size(), std::vector<float>(region.pixel_count())};
  const RowCallback write_row = [&](int x, int y, std::span<const float> row) {
    std::ranges::transform(row, &mask.values[region.get_pixel_index(x, y)],
                           [](float value) { return std::min(value / kFullCoverage, 1.0F); });
  };
  resample<1>(patch.coverage, patch.size, to_grid.prepend_inverse(patch.to_patch), region,
              BorderMode::skip, write_row);
  return mask;
}

}  // namespace

MaskPatch make_mask_patch(const Rle& mask, double scale) {
  const Box box = get_bounding_box(mask);
  const PixelRect region = PixelRect::from_size(mask.size).get_overlapping_pixels(box, 1);
  MaskPatch patch{translate_to_origin({}, region), region.size(),
                  std::vector<std::uint8_t>(region.pixel_count())};
  for_each_column_run(mask, [&](int x, int y1, int y2) {
    for (int y = y1; y < y2; ++y) patch.coverage[region.get_pixel_index(x, y)] = kFullCoverage;
  });
  if (scale == 1) return patch;

  // The filter spreads the mask by one cell, so a margin of two cells keeps the border at 0.
  const auto downscale = AxisAlignedTransform::from_scale(scale);
  const PixelRect scaled_region =
      PixelRect::from_size(scale_size(mask.size, scale)).get_overlapping_pixels(downscale(box), 2);
  const AffineTransform patch_to_scaled =
      AffineTransform::from_scale(scale).prepend_inverse(patch.to_patch);
  return {translate_to_origin(downscale, scaled_region), scaled_region.size(),
          resample_to_bytes<1>(patch.coverage, patch.size, patch_to_scaled, scaled_region)};
}

double compute_warped_area(const MaskPatch& patch, const AffineTransform& affine) {
  const Index coverage = std::accumulate(patch.coverage.begin(), patch.coverage.end(), Index{0});
  return std::abs(affine.prepend_inverse(patch.to_patch).determinant()) * coverage / kFullCoverage;
}

Mask warp_mask(const MaskPatch& patch, const AffineTransform& affine,
               const PixelRect& visible_region) {
  const Box extent = affine.prepend_inverse(patch.to_patch)(PixelRect::from_size(patch.size).box());
  const PixelRect region = visible_region.get_overlapping_pixels(extent);
  return resample_patch(patch, affine, region, region.box());
}

Mask warp_to_mini_mask(const MaskPatch& patch, const AffineTransform& affine, const Box& box,
                       int grid_size) {
  const auto map_to_grid = [&](double start, double length) {
    return AxisTransform{grid_size / length, -start * grid_size / length};
  };
  const auto box_to_grid = AffineTransform::from_axis_aligned(
      {map_to_grid(box.x1, box.width()), map_to_grid(box.y1, box.height())});
  return resample_patch(patch, affine.then(box_to_grid),
                        PixelRect::from_size({grid_size, grid_size}), box);
}

Box compute_foreground_box(const Mask& mask) {
  PixelRect cells{mask.grid.width, mask.grid.height, 0, 0};
  const float* value = mask.values.data();
  for (int row = 0; row < mask.grid.height; ++row) {
    for (int column = 0; column < mask.grid.width; ++column) {
      if (*value++ < 0.5F) continue;
      cells = {std::min(cells.x1, column), std::min(cells.y1, row), std::max(cells.x2, column + 1),
               row + 1};
    }
  }
  if (cells.y2 == 0) return {};
  const Box top_left = get_cell_box(mask, cells.y1, cells.x1);
  const Box bottom_right = get_cell_box(mask, cells.y2 - 1, cells.x2 - 1);
  return {top_left.x1, top_left.y1, bottom_right.x2, bottom_right.y2};
}

}  // namespace falconet
