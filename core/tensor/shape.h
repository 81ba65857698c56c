#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>
#include <string>

#include "falconet/core/base/error.h"
#include "falconet/core/base/index.h"

namespace falconet {

/// One number for each axis of a tensor: its sizes, its strides, or a list of axes.
class Shape {
 public:
  static constexpr int kMaxRank = 8;

  Shape() = default;
  Shape(std::initializer_list<Index> sizes) : Shape(std::span(sizes.begin(), sizes.size())) {}
  explicit Shape(std::span<const Index> sizes) {
    for (const Index size : sizes) push_back(size);
  }

  int rank() const { return rank_; }
  const Index* begin() const { return sizes_.data(); }
  const Index* end() const { return sizes_.data() + rank_; }

  /// A negative axis counts from the end.
  Index operator[](Index axis) const { return sizes_[resolve(axis)]; }
  Index& operator[](Index axis) { return sizes_[resolve(axis)]; }

  /// `axis` as a non-negative index.
  int resolve(Index axis) const {
    if (axis < -rank_ || axis >= rank_) fail("shape {} has no axis {}", text(), axis);
    return static_cast<int>(axis < 0 ? axis + rank_ : axis);
  }

  void push_back(Index size) {
    require(rank_ < kMaxRank, "a tensor has at most {} axes", kMaxRank);
    sizes_[rank_++] = size;
  }

  /// A copy with one axis resized.
  Shape with(Index axis, Index size) const {
    Shape changed = *this;
    changed[axis] = size;
    return changed;
  }

  /// A copy with a new axis, which has index `axis` in the result.
  Shape insert(Index axis, Index size) const;
  /// A copy without one axis.
  Shape erase(Index axis) const;

  /// The product of the sizes.
  Index count() const {
    Index product = 1;
    for (const Index size : *this) product *= size;
    return product;
  }

  std::string text() const;

  bool operator==(const Shape&) const = default;

 private:
  std::array<Index, kMaxRank> sizes_{};
  int rank_ = 0;
};

/// 0, 1, ..., rank - 1
Shape make_identity_permutation(int rank);
/// The permutation that undoes `axes`.
Shape invert_permutation(const Shape& axes);

/// The strides of a row-major tensor of this shape.
Shape get_contiguous_strides(const Shape& shape);

/// The strides that broadcast a tensor of `shape` and `strides` to `target`: 0 on broadcast axes.
Shape get_broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target);

/// The shape that `a` and `b` both broadcast to, by NumPy's rules. Errors name `op`.
Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b);

}  // namespace falconet

template <>
struct fmt::formatter<falconet::Shape> : fmt::formatter<std::string_view> {
  appender format(const falconet::Shape& shape, format_context& context) const;
};
