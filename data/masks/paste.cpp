// Pastes a mask head's low-resolution output into the image, as an RLE mask.
#include <algorithm>
#include <cmath>

#include "falconet/data/masks/rle.h"
#include "falconet/data/transforms/resample.h"

namespace falconet {
namespace {

/// An image row or column, and the two mask cells that it interpolates.
struct PixelInterpolation {
  int pixel;
  LinearInterpolation cells;
};

/// One element per pixel of an axis whose center is in [start, end), which `cell_count` cells span.
std::vector<PixelInterpolation> compute_interpolations(double start, double end, int cell_count,
                                                       int image_length) {
  const auto ceil_to_pixel = [&](double coordinate) {
    return static_cast<int>(std::clamp<double>(std::ceil(coordinate - 0.5), 0, image_length));
  };
  std::vector<PixelInterpolation> interpolations;
  for (int pixel = ceil_to_pixel(start); pixel < ceil_to_pixel(end); ++pixel) {
    interpolations.push_back(
        {pixel, {(pixel + 0.5 - start) / (end - start) * cell_count, cell_count}});
  }
  return interpolations;
}

}  // namespace

Rle paste_mask(const Mask& mask, ImageSize size) {
  const auto [grid_width, grid_height] = mask.grid;
  require(grid_width >= 0 && std::ssize(mask.values) == Index{grid_width} * grid_height,
          "paste_mask: the mask has {} values, but its grid is {} x {}", mask.values.size(),
          grid_width, grid_height);
  const Box& frame = mask.frame;
  if (mask.values.empty() || !std::isfinite(frame.area())) return rle_from_spans(size, {});

  const auto columns = compute_interpolations(frame.x1, frame.x2, grid_width, size.width);
  const auto rows = compute_interpolations(frame.y1, frame.y2, grid_height, size.height);
  std::vector<float> column(grid_height);
  std::vector<PixelSpan> spans;
  for (const auto& [x, horizontal] : columns) {
    for (Index row = 0; row < grid_height; ++row) {
      const float* cells = &mask.values[row * grid_width];
      column[row] = horizontal.interpolate(cells[horizontal.low], cells[horizontal.high]);
    }
    for (const auto& [y, vertical] : rows) {
      if (vertical.interpolate(column[vertical.low], column[vertical.high]) >= 0.5F) {
        const Index index = Index{x} * size.height + y;
        if (spans.empty() || spans.back().end != index) spans.push_back({index, index});
        ++spans.back().end;
      }
    }
  }
  return rle_from_spans(size, std::move(spans));
}

}  // namespace falconet
