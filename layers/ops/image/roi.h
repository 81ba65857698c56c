// RoI pooling: extracts a fixed-size grid of features for each region of interest. Results are
// [RoIs, size, size, C], in the order of the RoIs. No gradient reaches the coordinates.
#pragma once

#include <vector>

#include "falconet/core/structures/batch.h"
#include "falconet/core/structures/geometry.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// A box, in input pixels, in one image of the batch.
struct Roi {
  Index image = 0;
  Box box;
};

enum class RoiMethod {
  /// RoIAlign (He et al. 2017): bilinear samples, with cell i centered on i + 0.5.
  half_pixel,
  /// RoIAlign with aligned=False: cell i is centered on i, and an RoI is at least one cell wide, as
  /// in torchvision's R-CNNs.
  unaligned,
  /// The outermost samples lie on the RoI's outermost pixels: TensorFlow's crop_and_resize.
  corners,
  /// ROI pooling (Girshick 2015): the maximum over bins that are quantized to cells.
  max_pool,
};

struct RoiOptions {
  int size = 7;
  RoiMethod method = RoiMethod::half_pixel;
  int sampling_ratio =
      1;  ///< The sampling ratio: samples along each side of a bin; 0 for one per cell.
};

/// `stride` is the input pixels that one cell of the map [N, H, W, C] spans.
Tensor roi_align(const Tensor& feature_map, double stride, const std::vector<Roi>& rois,
                 const RoiOptions& options = {});

/// roi_align() with RoiMethod::max_pool.
Tensor roi_pool(const Tensor& feature_map, double stride, const std::vector<Roi>& rois, int size);

/// Feature maps whose strides are 2^first_level, and double from each to the next.
struct Pyramid {
  std::vector<Tensor> maps;
  int first_level = 2;

  double stride(Index i) const { return static_cast<double>(Index{1} << (first_level + i)); }
};

/// Assigns an RoI of w x h pixels to level 4 + log2(sqrt(w h) / canonical_size), rounded.
struct LevelMapper {
  enum class Rounding { nearest, down };

  static constexpr int kCanonicalLevel = 4;

  double canonical_size = 224;
  Rounding rounding = Rounding::nearest;

  /// Added before the floor. The 1e-6 keeps an RoI of exactly the canonical size on its level.
  double get_rounding_offset() const { return rounding == Rounding::nearest ? 0.5 : 1e-6; }
  int get_level(const Box& box, int lowest, int highest) const;
};

/// Multi-scale RoIAlign: each RoI reads the level that `level_mapper` assigns to it.
Tensor pyramid_roi_align(const Pyramid& pyramid, const std::vector<Roi>& rois,
                         const RoiOptions& options = {}, const LevelMapper& level_mapper = {});

/// pyramid_roi_align() for `boxes` [R, 4] in the first image. It exports.
Tensor pyramid_roi_align(const Pyramid& pyramid, const Tensor& boxes,
                         const RoiOptions& options = {}, const LevelMapper& level_mapper = {});

/// A mask over `roi`, sampled as roi_align() samples a map: size x size values.
std::vector<double> crop_mask(const Mask& mask, ImageSize image, const Box& roi,
                              const RoiOptions& options);

}  // namespace falconet
