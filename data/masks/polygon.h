#pragma once

#include <vector>

#include "falconet/data/masks/rle.h"

namespace falconet {

/// The union of `polygons`, each filled by the even-odd rule. The result matches pycocotools pixel
/// for pixel, because published mask AP depends on its rasterization.
Rle rasterize(const std::vector<Polygon>& polygons, ImageSize size);

/// Rasterizes `box` as a polygon.
Rle rasterize(const Box& box, ImageSize size);

}  // namespace falconet
