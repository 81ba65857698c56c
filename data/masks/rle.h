// Run-length encoding (RLE) of binary masks, in COCO's format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "falconet/core/structures/batch.h"

namespace falconet {

/// Pixels are in column-major order, with index x * height + y. The runs alternate between
/// background and foreground, start with background, and sum to width * height.
struct Rle {
  ImageSize size;
  std::vector<std::uint32_t> runs;

  bool operator==(const Rle&) const = default;
};

/// The pixels with column-major indices in [begin, end).
struct PixelSpan {
  Index begin = 0;
  Index end = 0;
};

/// Throws unless `runs` are non-negative and sum to the pixel count of `size`.
Rle rle_from_runs(ImageSize size, const std::vector<Index>& runs);

/// The union of `spans`, which may overlap and be unsorted.
Rle rle_from_spans(ImageSize size, std::vector<PixelSpan> spans);

/// Decode and encode COCO's compressed `counts` string.
Rle rle_from_string(ImageSize size, std::string_view text);
std::string to_string(const Rle& mask);

/// Calls visit(x, y1, y2) for each run of foreground rows [y1, y2) in column x.
template <class Visitor>
void for_each_column_run(const Rle& mask, const Visitor& visit) {
  const Index height = mask.size.height;
  Index index = 0;
  for (std::size_t i = 0; i + 1 < mask.runs.size(); i += 2) {
    index += mask.runs[i];
    const Index end = index + mask.runs[i + 1];
    while (index < end) {
      const Index y1 = index % height;
      const Index y2 = std::min(height, y1 + end - index);
      visit(static_cast<int>(index / height), static_cast<int>(y1), static_cast<int>(y2));
      index += y2 - y1;
    }
  }
}

/// The number of foreground pixels.
Index area(const Rle& mask);

/// The bounding box of the foreground pixels; all zero if there are none.
Box get_bounding_box(const Rle& mask);

Index intersection_area(const Rle& a, const Rle& b);
double iou(const Rle& a, const Rle& b);

/// Resizes `mask` bilinearly to its frame in an image of `size`, and thresholds it at 0.5.
Rle paste_mask(const Mask& mask, ImageSize size);

}  // namespace falconet
