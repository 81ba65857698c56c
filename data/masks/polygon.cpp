// COCO rasterizes polygons on a grid upsampled by 5. Vertices are rounded to that grid, and each
// edge is a digital line on it. Where an edge crosses the center of a pixel column, the pixels
// below the crossing toggle between background and foreground.
#include "falconet/data/masks/polygon.h"

#include <algorithm>
#include <numeric>

#include "falconet/data/io/input.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

constexpr Index kUpsampling = 5;
/// The center of column c lies between upsampled coordinates kUpsampling * c + kCenterOffset and
/// the next.
constexpr Index kCenterOffset = 2;

/// Rounds as pycocotools does: adds 0.5 and truncates toward zero.
Index round_like_coco(double value) { return static_cast<Index>(value + 0.5); }

struct UpsampledPoint {
  Index x;
  Index y;
};

UpsampledPoint upsample_vertex(const Point& vertex) {
  return {round_like_coco(kUpsampling * validate_coordinate(vertex.x, "a polygon")),
          round_like_coco(kUpsampling * validate_coordinate(vertex.y, "a polygon"))};
}

/// The smaller y of the two points at which the line from `left` to `right` steps from x to x + 1.
Index find_crossing_y(UpsampledPoint left, UpsampledPoint right, Index x) {
  const Index dx = right.x - left.x;
  const Index dy = std::abs(right.y - left.y);
  if (dx >= dy) {  // A shallow line has one point per x.
    const double slope = static_cast<double>(right.y - left.y) / dx;
    return std::min(round_like_coco(left.y + slope * (x - left.x)),
                    round_like_coco(left.y + slope * (x + 1 - left.x)));
  }
  // A steep line has one point per y. Binary search for the first point past the crossing.
  const auto [top, bottom] = left.y < right.y ? std::pair(left, right) : std::pair(right, left);
  const double slope = static_cast<double>(bottom.x - top.x) / dy;
  const auto is_before_crossing = [&](int step) {
    return (round_like_coco(top.x + slope * step) <= x) == (top.x <= x);
  };
  int low = 0;
  for (int high = static_cast<int>(dy) + 1; low < high;) {
    const int middle = std::midpoint(low, high);
    if (is_before_crossing(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return top.y + low - 1;
}

/// The first pixel in [0, image_length] whose center is at or after the upsampled `coordinate`.
Index downsample_coordinate(Index coordinate, Index image_length) {
  return std::min(ceil_div(std::max<Index>(coordinate - kCenterOffset, 0), kUpsampling),
                  image_length);
}

void append_polygon_spans(const Polygon& polygon, ImageSize size, std::vector<PixelSpan>& spans) {
  std::vector<Index> crossings;  // Column-major pixel indices.
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    UpsampledPoint left = upsample_vertex(polygon[i]);
    UpsampledPoint right = upsample_vertex(polygon[(i + 1) % polygon.size()]);
    if (left.x > right.x) std::swap(left, right);
    const Index end = downsample_coordinate(right.x, size.width);
    for (Index column = downsample_coordinate(left.x, size.width); column < end; ++column) {
      const Index y = find_crossing_y(left, right, kUpsampling * column + kCenterOffset);
      crossings.push_back(column * size.height + downsample_coordinate(y, size.height));
    }
    require(std::ssize(crossings) + 2 * std::ssize(spans) <= kMaxPolygonCrossings,
            "a polygon crosses pixel columns more than the limit of {} times",
            kMaxPolygonCrossings);
  }
  // A closed polygon crosses each column an even number of times.
  std::ranges::sort(crossings);
  for (std::size_t i = 0; i + 1 < crossings.size(); i += 2) {
    spans.push_back({crossings[i], crossings[i + 1]});
  }
}

}  // namespace

Rle rasterize(const std::vector<Polygon>& polygons, ImageSize size) {
  std::vector<PixelSpan> spans;
  for (const Polygon& polygon : polygons) append_polygon_spans(polygon, size, spans);
  return rle_from_spans(size, std::move(spans));
}

Rle rasterize(const Box& box, ImageSize size) {
  return rasterize(std::vector<Polygon>{get_corners(box)}, size);
}

}  // namespace falconet
