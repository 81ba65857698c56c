// What pooling, upsampling and the RoI ops share. Those ops only compute which input elements each
// output reads.
#pragma once

#include <functional>

#include "falconet/core/kernels/max_pool.h"
#include "falconet/core/kernels/resample.h"

namespace falconet {

/// Throws unless the maps are [N, H, W, C] with the same N, C and type.
void check_feature_maps(std::string_view op, const std::vector<Tensor>& feature_maps);

/// Weighted sums of the maps' pixels: [footprints, size.y, size.x, C].
Tensor record_resampling(std::string_view op, const std::vector<Tensor>& feature_maps,
                         std::vector<kernels::Footprint> footprints, Size2d size);

/// Maxima of the maps' pixels: [bins, size.y, size.x, C].
Tensor record_maxima(std::string_view op, const std::vector<Tensor>& feature_maps,
                     std::vector<kernels::PoolingBins> bins, Size2d size);

/// The width and the height of a feature map [N, H, W, C], as int64 [2].
Tensor get_spatial_size(const Tensor& feature_map);

/// The symbolic of an op whose row r reads the feature map levels[r] of a single image. It calls
/// trace_level(level, rows of `coordinates`) for each level, and restores the order of the rows.
Tensor trace_per_level(
    const Tensor& result, const std::vector<Tensor>& feature_maps, const Tensor& levels,
    const Tensor& coordinates,
    const std::function<Tensor(Index level, const Tensor& coordinates)>& trace_level);

}  // namespace falconet
