#pragma once

#include <array>

#include "falconet/core/structures/geometry.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// dx, dy, dw, dh
using Deltas = std::array<double, 4>;

/// The scale-invariant box parameterization of R-CNN. With (x, y) the center of a box:
///
///   dx = (x - reference x) / reference w / center_std     dw = log(w / reference w) / size_std
///
/// and likewise for y and h.
struct BoxCoder {
  /// Limits w / reference w, since an untrained network can predict any delta.
  static constexpr double kMaxScale = 1000.0 / 16;

  double center_std = 1;
  double size_std = 1;

  Deltas encode(const Box& reference, const Box& box) const;

  /// references, deltas: [R, 4] -> boxes [R, 4], in the dtype of `references`.
  Tensor decode(const Tensor& references, const Tensor& deltas) const;
  Box decode(const Box& reference, const Deltas& deltas) const;
};

}  // namespace falconet
