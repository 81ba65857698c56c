#include "falconet/data/transforms/resample.h"

#include <array>

#include "falconet/core/base/error.h"

namespace falconet {
namespace {

/// output[i] = sum over k < tap_count of weights[i, k] * source[start_indices[i] + k]
struct AxisFilter {
  int tap_count = 0;
  std::vector<int> start_indices;
  std::vector<float> weights;  ///< [outputs, tap_count]
};

/// A triangle filter for the output pixels [begin, end). The radius is the larger of a source
/// pixel and an output pixel, which antialiases when downscaling.
AxisFilter make_triangle_filter(const AxisTransform& transform, int begin, int end,
                                int source_length) {
  const double radius = std::max(1.0, 1 / std::abs(transform.scale));
  const bool is_copy =
      std::abs(transform.scale) == 1 && transform.offset == std::floor(transform.offset);
  const int support = is_copy ? 1 : static_cast<int>(std::ceil(2 * radius));
  AxisFilter filter{.tap_count = std::min(support, source_length)};
  filter.weights.resize(Index{end - begin} * filter.tap_count);
  for (int i = begin; i < end; ++i) {
    const double center =
        std::clamp(transform.apply_inverse(i + 0.5) - 0.5, -radius, source_length + radius);
    const int support_begin = static_cast<int>(std::floor(center - radius)) + 1;
    const int start = std::clamp(support_begin, 0, source_length - filter.tap_count);
    const auto triangle = [&](int j) { return std::max(0.0, radius - std::abs(j - center)); };
    double total = 0;
    for (int j = support_begin; j < support_begin + support; ++j) total += triangle(j);
    float* weights = &filter.weights[Index{i - begin} * filter.tap_count];
    for (int j = support_begin; j < support_begin + support; ++j) {
      weights[std::clamp(j, 0, source_length - 1) - start] +=
          static_cast<float>(triangle(j) / total);
    }
    filter.start_indices.push_back(start);
  }
  return filter;
}

/// An RGB pixel is processed as four floats, so that the compiler vectorizes it. The fourth lane
/// is the next pixel's red, which that pixel overwrites; each row buffer has one extra float.
template <int Channels>
constexpr int kLaneCount = Channels == 3 ? 4 : Channels;

/// `row` starts at source column `first_column`. StaticTapCount is either filter.tap_count, which
/// unrolls the loop, or 0.
template <int Channels, int StaticTapCount>
void filter_row(const AxisFilter& filter, const float* row, int first_column, float* output) {
  const int tap_count = StaticTapCount > 0 ? StaticTapCount : filter.tap_count;
  const float* weight = filter.weights.data();
  for (const int start : filter.start_indices) {
    const float* pixel = row + Channels * (start - first_column);
    std::array<float, kLaneCount<Channels>> sum{};
    for (int k = 0; k < tap_count; ++k, ++weight, pixel += Channels) {
      for (int c = 0; c < kLaneCount<Channels>; ++c) sum[c] += *weight * pixel[c];
    }
    std::ranges::copy(sum, output);
    output += Channels;
  }
}

/// An axis-aligned transform is separable into a vertical and a horizontal filter.
template <int Channels>
void resample_axis_aligned(std::span<const std::uint8_t> source, ImageSize size,
                           const AxisAlignedTransform& transform, const PixelRect& region,
                           const RowCallback& on_row) {
  const Index row_stride = Index{Channels} * size.width;
  const AxisFilter horizontal = make_triangle_filter(transform.x, region.x1, region.x2, size.width);
  const AxisFilter vertical = make_triangle_filter(transform.y, region.y1, region.y2, size.height);
  constexpr std::array kRowFilters{filter_row<Channels, 0>, filter_row<Channels, 1>,
                                   filter_row<Channels, 2>, filter_row<Channels, 3>,
                                   filter_row<Channels, 4>};
  const auto filter_horizontally =
      kRowFilters[horizontal.tap_count < std::ssize(kRowFilters) ? horizontal.tap_count : 0];

  // The vertical pass comes first because it sums contiguous rows. It covers only the columns that
  // the horizontal pass reads.
  const auto [first_column, last_start] = std::ranges::minmax(horizontal.start_indices);
  const int value_count = Channels * (last_start + horizontal.tap_count - first_column);
  std::vector<float> intermediate(value_count + 1);
  std::vector<float> output(Channels * region.width() + 1);
  for (Index y = 0; y < region.height(); ++y) {
    std::ranges::fill(intermediate, 0.0F);
    for (int k = 0; k < vertical.tap_count; ++k) {
      const float weight = vertical.weights[y * vertical.tap_count + k];
      if (weight == 0) continue;
      const std::uint8_t* row =
          &source[(vertical.start_indices[y] + k) * row_stride + Channels * first_column];
      float* sum = intermediate.data();
      for (int i = 0; i < value_count; ++i) sum[i] += weight * row[i];
    }
    filter_horizontally(horizontal, intermediate.data(), first_column, output.data());
    on_row(region.x1, region.y1 + y, std::span(output).first(output.size() - 1));
  }
}

/// Maps each output pixel's center back to the source and interpolates its four neighbors.
template <int Channels>
void resample_rotated(std::span<const std::uint8_t> source, ImageSize size,
                      const AffineTransform& transform, const PixelRect& region,
                      BorderMode border_mode, const RowCallback& on_row) {
  const AffineTransform inverse = transform.inverse();
  const PixelRect source_rect = PixelRect::from_size(size);
  std::vector<float> row(Index{Channels} * region.width());
  for (int y = region.y1; y < region.y2; ++y) {
    const auto to_source = [&](int x) { return inverse(Point{x + 0.5, y + 0.5}); };
    int begin = region.x1;
    int end = region.x2;
    if (border_mode == BorderMode::skip) {
      while (begin < end && !source_rect.contains(to_source(begin))) ++begin;
      while (begin < end && !source_rect.contains(to_source(end - 1))) --end;
    }
    float* output = row.data();
    for (int x = begin; x < end; ++x) {
      const LinearInterpolation horizontal(to_source(x).x, size.width);
      const LinearInterpolation vertical(to_source(x).y, size.height);
      const auto interpolate_row = [&](Index source_y, int c) {
        const std::uint8_t* channel = &source[Channels * source_y * size.width + c];
        return horizontal.interpolate(channel[Channels * horizontal.low],
                                      channel[Channels * horizontal.high]);
      };
      for (int c = 0; c < Channels; ++c) {
        *output++ = vertical.interpolate(interpolate_row(vertical.low, c),
                                         interpolate_row(vertical.high, c));
      }
    }
    if (begin < end) on_row(begin, y, {row.data(), output});
  }
}

}  // namespace

template <int Channels>
void resample(std::span<const std::uint8_t> source, ImageSize source_size,
              const AffineTransform& transform, const PixelRect& output_region,
              BorderMode border_mode, const RowCallback& on_row) {
  if (output_region.pixel_count() == 0) return;
  require(!source.empty() &&
              std::ssize(source) == Channels * PixelRect::from_size(source_size).pixel_count(),
          "resample: source has {} bytes, which does not match a {} x {} image", source.size(),
          source_size.width, source_size.height);
  if (transform.has_rotation()) {
    resample_rotated<Channels>(source, source_size, transform, output_region, border_mode, on_row);
  } else {
    resample_axis_aligned<Channels>(source, source_size, transform.to_axis_aligned(), output_region,
                                    on_row);
  }
}

template void resample<1>(std::span<const std::uint8_t>, ImageSize, const AffineTransform&,
                          const PixelRect&, BorderMode, const RowCallback&);
template void resample<3>(std::span<const std::uint8_t>, ImageSize, const AffineTransform&,
                          const PixelRect&, BorderMode, const RowCallback&);

}  // namespace falconet
