#include "falconet/data/masks/rle.h"

#include <algorithm>

#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

// COCO's string encodes each signed number as 5-bit digits, least significant first. A character
// is '0' + digit, plus kContinuationBit unless it is the number's last. From the fourth run on, the
// number is the delta runs[i] - runs[i - 2], which is small along a smooth boundary.
constexpr int kDigitBits = 5;
constexpr int kDigitMask = 31;
constexpr int kSignBit = 16;
constexpr int kContinuationBit = 32;
constexpr int kMaxDigits = 7;
constexpr std::size_t kFirstDeltaIndex = 3;

Index get_pixel_count(ImageSize size) { return Index{size.width} * size.height; }

/// Decodes one number and removes its characters from the front of `text`.
Index decode_rle_number(std::string_view& text) {
  Index value = 0;
  for (int digit_count = 1; digit_count <= kMaxDigits; ++digit_count) {
    require(!text.empty(), "the RLE string ends in the middle of a number");
    const int code = static_cast<unsigned char>(text.front()) - '0';
    require(code >= 0 && code < 2 * kContinuationBit, "the RLE string contains the invalid byte {}",
            code + '0');
    text.remove_prefix(1);
    value |= Index{code & kDigitMask} << (kDigitBits * (digit_count - 1));
    if ((code & kContinuationBit) == 0) {
      return (code & kSignBit) != 0 ? value - (Index{1} << (kDigitBits * digit_count)) : value;
    }
  }
  fail("the RLE string contains a number of more than {} characters", kMaxDigits);
}

void encode_rle_number(Index value, std::string& text) {
  for (; value < -kSignBit || value >= kSignBit; value >>= kDigitBits) {
    text += static_cast<char>('0' + kContinuationBit + (value & kDigitMask));
  }
  text += static_cast<char>('0' + (value & kDigitMask));
}

Index check_run_length(Index run) {
  require(run >= 0 && run <= kMaxPixels, "the RLE has an invalid run length of {}", run);
  return run;
}

/// Iterates over the foreground spans of a mask.
class SpanCursor {
 public:
  explicit SpanCursor(const Rle& mask) : runs_(mask.runs) {}

  /// Moves `span` to the next foreground span. Returns false if there is none.
  bool advance() {
    if (next_run_ + 1 >= runs_.size()) return false;
    span.begin = span.end + runs_[next_run_];
    span.end = span.begin + runs_[next_run_ + 1];
    next_run_ += 2;
    return true;
  }

  PixelSpan span;

 private:
  const std::vector<std::uint32_t>& runs_;
  std::size_t next_run_ = 0;
};

}  // namespace

Rle rle_from_runs(ImageSize size, const std::vector<Index>& runs) {
  Index total = 0;
  for (const Index run : runs) total += check_run_length(run);
  require(total == get_pixel_count(size), "the RLE's runs sum to {}, but {} x {} is {} pixels",
          total, size.height, size.width, get_pixel_count(size));
  return {size, {runs.begin(), runs.end()}};
}

Rle rle_from_spans(ImageSize size, std::vector<PixelSpan> spans) {
  std::ranges::sort(spans, {}, &PixelSpan::begin);
  Rle mask{size, {}};
  Index encoded_end = 0;
  for (const auto& [begin, end] : spans) {
    if (end <= std::max(begin, encoded_end)) continue;
    if (begin > encoded_end || mask.runs.empty()) {
      mask.runs.push_back(begin - encoded_end);
      mask.runs.push_back(end - begin);
    } else {
      mask.runs.back() += end - encoded_end;
    }
    encoded_end = end;
  }
  if (encoded_end < get_pixel_count(size)) mask.runs.push_back(get_pixel_count(size) - encoded_end);
  return mask;
}

Rle rle_from_string(ImageSize size, std::string_view text) {
  std::vector<Index> runs;
  while (!text.empty()) {
    const Index base = runs.size() >= kFirstDeltaIndex ? runs[runs.size() - 2] : 0;
    runs.push_back(check_run_length(base + decode_rle_number(text)));
  }
  return rle_from_runs(size, runs);
}

std::string to_string(const Rle& mask) {
  std::string text;
  for (std::size_t i = 0; i < mask.runs.size(); ++i) {
    encode_rle_number(Index{mask.runs[i]} - (i >= kFirstDeltaIndex ? mask.runs[i - 2] : 0), text);
  }
  return text;
}

Index area(const Rle& mask) {
  Index total = 0;
  for (std::size_t i = 1; i < mask.runs.size(); i += 2) total += mask.runs[i];
  return total;
}

Box get_bounding_box(const Rle& mask) {
  std::optional<Box> box;
  for_each_column_run(mask, [&](double x, double y1, double y2) {
    box = box ? Box{box->x1, std::min(box->y1, y1), x + 1, std::max(box->y2, y2)}
              : Box{x, y1, x + 1, y2};
  });
  return box.value_or(Box{});
}

Index intersection_area(const Rle& a, const Rle& b) {
  require(a.size == b.size, "masks of different sizes cannot be compared: {} x {} and {} x {}",
          a.size.width, a.size.height, b.size.width, b.size.height);
  SpanCursor cursor_a(a);
  SpanCursor cursor_b(b);
  Index intersection_count = 0;
  // The span that ends first cannot overlap any later span of the other mask.
  while ((cursor_a.span.end < cursor_b.span.end ? cursor_a : cursor_b).advance()) {
    const Index overlap = std::min(cursor_a.span.end, cursor_b.span.end) -
                          std::max(cursor_a.span.begin, cursor_b.span.begin);
    intersection_count += std::max<Index>(overlap, 0);
  }
  return intersection_count;
}

double iou(const Rle& a, const Rle& b) {
  const Index intersection_count = intersection_area(a, b);
  if (intersection_count == 0) return 0;
  return static_cast<double>(intersection_count) /
         static_cast<double>(area(a) + area(b) - intersection_count);
}

}  // namespace falconet
