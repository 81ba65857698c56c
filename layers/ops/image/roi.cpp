#include "falconet/layers/ops/image/roi.h"

#include <cmath>
#include <functional>
#include <numbers>

#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "falconet/layers/ops/image/resampling.h"

namespace falconet {
namespace {

using kernels::AxisWeights;

constexpr double kMaxCoordinate = 1e6;

/// One axis of an RoI, in input pixels, over a feature-map axis of `cells` cells.
struct RoiInterval {
  double begin, end;
  double stride;
  Index cells;
};

/// Bilinear interpolation is separable, and so is averaging a grid of samples. So each axis of an
/// RoI reduces to a few weights for each bin.
AxisWeights get_bin_weights(const RoiInterval& interval, const RoiOptions& options) {
  const auto cells = static_cast<double>(interval.cells);
  double start = interval.begin / interval.stride;
  double bin = (interval.end - interval.begin) / interval.stride / options.size;
  if (options.method == RoiMethod::half_pixel) {
    start -= 0.5;
  } else if (options.method == RoiMethod::unaligned) {
    bin = std::max(bin, 1.0 / options.size);
  } else {
    // The first and last pixels of the image map to the first and last cells.
    const double scale = (cells - 1) / std::max(cells * interval.stride - 1, 1.0);
    const double length = (interval.end - 1 - interval.begin) * scale;
    bin = length / std::max(options.size - 1, 1);
    start = interval.begin * scale + length / 2 - bin * options.size / 2;
  }
  const int samples =
      options.sampling_ratio > 0 ? options.sampling_ratio : static_cast<int>(std::ceil(bin));

  AxisWeights weights;
  for (int i = 0; i < options.size; ++i, weights.finish_output()) {
    for (int sample = 0; sample < samples; ++sample) {
      const double position = start + (i + (sample + 0.5) / samples) * bin;
      if (position < -1 || position > cells || interval.cells == 0) continue;  // Counts as 0.
      weights.add_interpolated(position, interval.cells, 1.0 / samples);
    }
  }
  return weights;
}

std::vector<kernels::Range> get_quantized_bins(const RoiInterval& interval, int size) {
  const Index first = std::lround(interval.begin / interval.stride);
  const Index length = std::max<Index>(std::lround(interval.end / interval.stride) - first + 1, 1);
  const auto clamp_to_map = [&](Index cell) {
    return std::clamp<Index>(first + cell, 0, interval.cells);
  };
  std::vector<kernels::Range> bins(size);
  for (int i = 0; i < size; ++i) {
    bins[i] = {clamp_to_map(i * length / size), clamp_to_map(ceil_div((i + 1) * length, size))};
  }
  return bins;
}

/// `get_level` selects the feature map for a box. Level i has stride `stride` x 2^i.
Tensor pool_rois(std::string_view op, const std::vector<Tensor>& feature_maps, double stride,
                 const std::vector<Roi>& rois, const RoiOptions& options,
                 const std::function<int(const Box&)>& get_level) {
  check_feature_maps(op, feature_maps);
  require(options.size > 0 && options.sampling_ratio >= 0 && stride > 0,
          "{}: size {}, samples {} or stride {} is out of range", op, options.size,
          options.sampling_ratio, stride);
  std::vector<kernels::Footprint> footprints;
  std::vector<kernels::PoolingBins> bins;
  for (const auto& [image, box] : rois) {
    require(0 <= image && image < feature_maps[0].size(0),
            "{}: an RoI is in image {} of a batch of {}", op, image, feature_maps[0].size(0));
    require(
        std::abs(box.x1) + std::abs(box.y1) + std::abs(box.x2) + std::abs(box.y2) < kMaxCoordinate,
        "{}: RoI ({}, {}, {}, {}) is out of range", op, box.x1, box.y1, box.x2, box.y2);
    const int level = get_level(box);
    const RoiInterval rows{box.y1, box.y2, std::ldexp(stride, level), feature_maps[level].size(1)};
    const RoiInterval columns{box.x1, box.x2, rows.stride, feature_maps[level].size(2)};
    if (options.method == RoiMethod::max_pool) {
      bins.push_back({level, image, get_quantized_bins(rows, options.size),
                      get_quantized_bins(columns, options.size)});
    } else {
      footprints.push_back(
          {level, image, get_bin_weights(rows, options), get_bin_weights(columns, options)});
    }
  }
  return options.method == RoiMethod::max_pool
             ? record_maxima(op, feature_maps, std::move(bins), options.size)
             : record_resampling(op, feature_maps, std::move(footprints), options.size);
}

Tensor trace_roi_align(const Tensor& feature_map, double stride, const Tensor& boxes,
                       const RoiOptions& options) {
  Tensor scaled_boxes = boxes / stride;
  if (options.method == RoiMethod::corners) {
    // The boxes for which RoiMethod::half_pixel has the sampling points of RoiMethod::corners.
    const Tensor map_size = get_spatial_size(feature_map).to(boxes.dtype());
    const Tensor scale = (map_size - 1) / maximum(map_size * stride - 1, 1);
    const Tensor length = (get_box_sizes(boxes) - 1) * scale;
    const Tensor centers = get_top_left(boxes) * scale + length / 2 + 0.5;
    const Tensor half_sizes = length * (0.5 * options.size / std::max(options.size - 1, 1));
    scaled_boxes = concatenate({centers - half_sizes, centers + half_sizes}, 1);
  }
  const Tensor batch_indices = zeros_like(select(boxes, 1, 0)).to(DType::int64);
  const Shape shape{boxes.size(0), options.size, options.size, feature_map.size(3)};
  const bool is_unaligned = options.method == RoiMethod::unaligned;
  return trace_op(
      Tensor::zeros(shape, feature_map.dtype()), "RoiAlign",
      {feature_map, scaled_boxes, batch_indices},
      {{"output_height", Index{options.size}},
       {"output_width", Index{options.size}},
       {"sampling_ratio", Index{options.sampling_ratio}},
       {"coordinate_transformation_mode", is_unaligned ? "output_half_pixel" : "half_pixel"}},
      kChannelsFirst);
}

/// Each bin is an RoI of its own, since MaxRoiPool divides an RoI in floating point, and its last
/// bin then sometimes includes an extra cell.
Tensor trace_roi_pool(const Tensor& feature_map, double stride, const Tensor& boxes,
                      const RoiOptions& options) {
  const Index size = options.size;
  const Tensor rounded = floor(boxes / stride + 0.5).to(DType::int64);
  const Tensor origin = unsqueeze(get_top_left(rounded), 1);
  const Tensor length = unsqueeze(maximum(get_box_sizes(rounded) + 1, 1), 1);
  const Tensor bins =
      stack({remainder(arange(size * size), size), floor_divide(arange(size * size), size)}, 1);
  const Tensor first = origin + floor_divide(bins * length, size);  // [R, bins, 2]
  const Tensor last = origin + floor_divide((bins + 1) * length - 1, size);
  const Tensor rois = reshape(concatenate({0 * slice(first, 2, 0, 1), first, last}, 2), {-1, 5});
  const Index channels = feature_map.size(3);
  const Tensor maxima = trace_op(Tensor::zeros({rois.size(0), 1, 1, channels}, feature_map.dtype()),
                                 "MaxRoiPool", {feature_map, rois.to(DType::float32)},
                                 {{"pooled_shape", std::vector<Index>{1, 1}}}, kChannelsFirst);
  return reshape(maxima, {-1, size, size, channels});
}

}  // namespace

Tensor roi_align(const Tensor& feature_map, double stride, const std::vector<Roi>& rois,
                 const RoiOptions& options) {
  return pool_rois("roi_align", {feature_map}, stride, rois, options, [](const Box&) { return 0; });
}

Tensor roi_pool(const Tensor& feature_map, double stride, const std::vector<Roi>& rois, int size) {
  return pool_rois("roi_pool", {feature_map}, stride, rois, {size, RoiMethod::max_pool},
                   [](const Box&) { return 0; });
}

int LevelMapper::get_level(const Box& box, int lowest, int highest) const {
  const double level =
      kCanonicalLevel + std::log2(std::sqrt(std::max(box.area(), 0.0)) / canonical_size);
  return static_cast<int>(
      std::clamp<double>(std::floor(level + get_rounding_offset()), lowest, highest));
}

Tensor pyramid_roi_align(const Pyramid& pyramid, const std::vector<Roi>& rois,
                         const RoiOptions& options, const LevelMapper& level_mapper) {
  const int first = pyramid.first_level;
  const int last = first + static_cast<int>(pyramid.maps.size()) - 1;
  return pool_rois(
      "pyramid_roi_align", pyramid.maps, pyramid.stride(0), rois, options,
      [&](const Box& box) { return level_mapper.get_level(box, first, last) - first; });
}

Tensor pyramid_roi_align(const Pyramid& pyramid, const Tensor& boxes, const RoiOptions& options,
                         const LevelMapper& level_mapper) {
  std::vector<Roi> rois;
  for (const Box& box : to_boxes(boxes)) rois.push_back({0, box});
  Tensor y = pyramid_roi_align(pyramid, rois, options, level_mapper);
  if (!is_traced(boxes) && !is_any_traced(pyramid.maps)) return y;

  const Tensor level =
      floor(log(sqrt(get_box_areas(boxes)) / level_mapper.canonical_size) / std::numbers::ln2 +
            (LevelMapper::kCanonicalLevel + level_mapper.get_rounding_offset()));
  const Tensor levels = clamp(level - pyramid.first_level, 0, std::ssize(pyramid.maps) - 1);
  return trace_per_level(y, pyramid.maps, levels, boxes, [&](Index i, const Tensor& level_boxes) {
    const auto trace_level =
        options.method == RoiMethod::max_pool ? trace_roi_pool : trace_roi_align;
    return trace_level(pyramid.maps[i], pyramid.stride(i), level_boxes, options);
  });
}

std::vector<double> crop_mask(const Mask& mask, ImageSize image, const Box& roi,
                              const RoiOptions& options) {
  // The mask's grid is extended with zeros to cover the image; it then starts at cell `first`.
  const auto axis = [&](double frame_begin, double frame_end, int grid, int extent, double begin,
                        double end) {
    const double scale = grid / (frame_end - frame_begin);
    const double first = std::ceil(frame_begin * scale);
    const auto to_cells = [&](double pixel) { return first + (pixel - frame_begin) * scale; };
    const RoiInterval interval{to_cells(begin), to_cells(end), 1,
                               static_cast<Index>(std::ceil(to_cells(extent)))};
    return std::pair(get_bin_weights(interval, options), static_cast<Index>(first));
  };
  const Box& frame = mask.frame;
  std::vector<double> values(Index{options.size} * options.size);
  if (mask.values.empty()) return values;
  const auto [rows, top] = axis(frame.y1, frame.y2, mask.grid.height, image.height, roi.y1, roi.y2);
  const auto [columns, left] =
      axis(frame.x1, frame.x2, mask.grid.width, image.width, roi.x1, roi.x2);
  for (Index i = 0; i < options.size; ++i) {
    for (const auto& row : rows[i]) {
      if (!kernels::Range{0, mask.grid.height}.contains(row.index - top)) continue;
      const float* cells = &mask.values[(row.index - top) * mask.grid.width];
      for (Index j = 0; j < options.size; ++j) {
        for (const auto& column : columns[j]) {
          if (!kernels::Range{0, mask.grid.width}.contains(column.index - left)) continue;
          values[i * options.size + j] += row.weight * column.weight * cells[column.index - left];
        }
      }
    }
  }
  return values;
}

}  // namespace falconet
