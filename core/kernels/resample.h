// Separable linear resampling of [N, H, W, C] feature maps:
//
//   out[r, i, j, :] = sum over a in rows(i), b in columns(j) of
//                     a.weight b.weight map[image, a.index, b.index, :]
//
// RoIAlign, average pooling, upsampling and patch gathering differ only in these weights.
#pragma once

#include <span>
#include <vector>

#include "falconet/core/kernels/conv/shape.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet::kernels {

/// A sparse weight matrix in CSR form: for each output position along one axis, the input positions
/// and their weights.
class AxisWeights {
 public:
  struct Term {
    Index index;
    double weight;
  };

  /// Adds a term to the current output position, merging terms that have the same `index`.
  void add(Index index, double weight);
  /// Adds the two terms of linear interpolation at `position`, where input i lies at position i.
  /// `position` is clamped to [0, size - 1].
  void add_interpolated(double position, Index size, double weight = 1);
  /// Completes the current output position and starts the next.
  void finish_output() { starts_.push_back(terms_.size()); }

  Index size() const { return std::ssize(starts_) - 1; }
  std::span<const Term> operator[](Index i) const {
    return {terms_.data() + starts_[i], starts_[i + 1] - starts_[i]};
  }

 private:
  std::vector<Term> terms_;
  std::vector<size_t> starts_{0};
};

/// The source image and the row and column weights of one output image.
struct Footprint {
  Index map = 0;
  Index image = 0;
  AxisWeights rows, columns;
};

/// Returns [footprints, size.y, size.x, C]. `maps` must be contiguous.
Tensor resample(std::span<const Tensor> maps, std::span<const Footprint> footprints, Size2d size);

/// The gradient with respect to maps[map], which has `shape`; undefined if no footprint reads that
/// feature map.
Tensor resample_backward(const Tensor& d_out, std::span<const Footprint> footprints, Index map,
                         const Shape& shape);

}  // namespace falconet::kernels
