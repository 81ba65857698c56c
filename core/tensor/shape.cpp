#include "falconet/core/tensor/shape.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace falconet {

std::string Shape::text() const { return fmt::format("[{}]", fmt::join(begin(), end(), ", ")); }

Shape Shape::insert(Index axis, Index size) const {
  Shape result = *this;
  result.push_back(size);
  const auto first = result.sizes_.begin();
  std::rotate(first + result.resolve(axis), first + rank_, first + rank_ + 1);
  return result;
}

Shape Shape::erase(Index axis) const {
  const int erased = resolve(axis);
  Shape result;
  for (int i = 0; i < rank_; ++i) {
    if (i != erased) result.push_back(sizes_[i]);
  }
  return result;
}

Shape make_identity_permutation(int rank) {
  Shape axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

Shape invert_permutation(const Shape& axes) {
  Shape inverse = axes;
  for (int axis = 0; axis < axes.rank(); ++axis) inverse[axes[axis]] = axis;
  return inverse;
}

Shape get_broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target) {
  Shape result = target;
  bool is_compatible = shape.rank() <= target.rank();
  for (int axis = -target.rank(); axis < 0; ++axis) {
    const bool is_broadcast = axis < -shape.rank() || shape[axis] == 1;
    is_compatible &= target[axis] >= 0 && (is_broadcast || shape[axis] == target[axis]);
    result[axis] = is_broadcast ? 0 : strides[axis];
  }
  require(is_compatible, "broadcast_to: shape {} does not broadcast to {}", shape, target);
  return result;
}

Shape get_contiguous_strides(const Shape& shape) {
  Shape strides = shape;
  Index stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  for (int axis = -std::min(a.rank(), b.rank()); axis < 0; ++axis) {
    require(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1,
            "{}: shapes {} and {} do not broadcast", op, a, b);
    result[axis] = a[axis] == 1 ? b[axis] : a[axis];
  }
  return result;
}

}  // namespace falconet

fmt::appender fmt::formatter<falconet::Shape>::format(const falconet::Shape& shape,
                                                      format_context& context) const {
  return formatter<std::string_view>::format(shape.text(), context);
}
