// The bit stream, with each field's size in bits:
//
//   header   value_count (32), value_bits - 1 (5), four of length_bits - 1 (4)
//   block    is_repeat (1), index into length_bits (2), length - 1, then one value or `length`
//   values
#include "falconet/data/formats/label_studio/brush.h"

#include <array>

#include "falconet/core/base/error.h"
#include "falconet/data/masks/row_major.h"

namespace falconet {
namespace {

/// Reads unsigned integers, most significant bit first.
class BitReader {
 public:
  explicit BitReader(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  Index read(Index bit_count) {
    require(offset_ + bit_count <= 8 * std::ssize(bytes_), "the rle is truncated");
    Index value = 0;
    for (; bit_count > 0; --bit_count, ++offset_) {
      value = 2 * value + ((bytes_[offset_ / 8] >> (7 - offset_ % 8)) & 1);
    }
    return value;
  }

 private:
  std::span<const std::uint8_t> bytes_;
  Index offset_ = 0;
};

}  // namespace

Rle decode_brush_mask(std::span<const std::uint8_t> bytes, ImageSize size) {
  constexpr Index kChannelCount = 4;
  BitReader bits(bytes);
  const Index value_count = bits.read(32);
  require(value_count == kChannelCount * size.width * size.height,
          "the rle has {} values, but the image has {} x {} RGBA pixels", value_count, size.width,
          size.height);
  const Index value_bits = bits.read(5) + 1;
  std::array<Index, 4> length_bits{};
  for (Index& bit_count : length_bits) bit_count = bits.read(4) + 1;

  RowMajorMask mask{.width = size.width};
  for (Index begin = 0; begin < value_count;) {
    const bool is_repeat = bits.read(1) != 0;
    const Index block_end = std::min(begin + 1 + bits.read(length_bits[bits.read(2)]), value_count);
    while (begin < block_end) {
      const Index end = is_repeat ? block_end : begin + 1;
      // Alpha is the last channel, so [begin, end) has the alpha of the pixels [begin/4, end/4).
      if (bits.read(value_bits) != 0 && begin / kChannelCount < end / kChannelCount) {
        mask.run_bounds.insert(mask.run_bounds.end(), {begin / kChannelCount, end / kChannelCount});
      }
      begin = end;
    }
  }
  return rle_from_spans(size, get_column_spans(mask, size));
}

}  // namespace falconet
