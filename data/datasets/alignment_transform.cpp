#include "falconet/data/datasets/alignment_transform.h"

#include <cmath>
#include <ranges>

namespace falconet {

Point AlignmentTransform::apply(Point point) const {
  ImageSize size = source_size;
  if (orientation.flip_x) point.x = size.width - point.x;
  if (orientation.flip_y) point.y = size.height - point.y;
  if (orientation.transpose) {
    std::swap(point.x, point.y);
    std::swap(size.width, size.height);
  }
  return {point.x * target_size.width / size.width, point.y * target_size.height / size.height};
}

Box AlignmentTransform::apply(const Box& box) const {
  const Point first = apply(Point{box.x1, box.y1});
  const Point second = apply(Point{box.x2, box.y2});
  return sort_corners({first.x, first.y, second.x, second.y});
}

// Each column run is a rectangle, which maps to a rectangle. After a transpose that is one row, so
// adjacent spans are joined to keep the memory proportional to the mask's perimeter.
Rle AlignmentTransform::apply(const Rle& mask) const {
  std::vector<std::vector<PixelSpan>> columns(target_size.width);
  for_each_column_run(mask, [&](double x, double y1, double y2) {
    const Box box = apply(Box{x, y1, x + 1, y2});
    const Index top = std::lround(box.y1);
    const Index bottom = std::lround(box.y2);
    const Index right = std::lround(box.x2);
    for (Index column = std::lround(box.x1); column < right && top < bottom; ++column) {
      const PixelSpan span{column * target_size.height + top, column * target_size.height + bottom};
      std::vector<PixelSpan>& spans = columns[column];
      if (spans.empty() || span.begin > spans.back().end || span.end < spans.back().begin) {
        spans.push_back(span);
      }
      spans.back() = {std::min(spans.back().begin, span.begin),
                      std::max(spans.back().end, span.end)};
    }
  });
  return rle_from_spans(target_size, columns | std::views::join | std::ranges::to<std::vector>());
}

double AlignmentTransform::get_area_scale() const {
  return 1.0 * target_size.width * target_size.height / source_size.width / source_size.height;
}

}  // namespace falconet
