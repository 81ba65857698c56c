#include "falconet/core/structures/tensor_conversion.h"

#include "falconet/core/tensor/accessor.h"

namespace falconet {
namespace {

/// `x` as contiguous float64, after checking its rank and the size of its last axis.
Tensor to_checked_float64(std::string_view name, const Tensor& x, int rank, Index last_size) {
  require(x.rank() == rank && x.size(-1) == last_size,
          "expected {} of rank {} whose last axis has size {}, but got {}", name, rank, last_size,
          x.shape());
  return x.detach().to(DType::float64).contiguous();
}

/// One list of Element{Point} for each row of `points` [R, K, 2].
template <class Element>
std::vector<std::vector<Element>> to_point_lists(const Tensor& points) {
  const Tensor dense = to_checked_float64("points", points, 3, 2);
  const auto rows = make_accessor<const double, 3>(dense);
  std::vector<std::vector<Element>> lists(rows.extent(0), std::vector<Element>(rows.extent(1)));
  for (Index r = 0; r < rows.extent(0); ++r) {
    for (Index k = 0; k < rows.extent(1); ++k)
      lists[r][k] = Element{Point{rows[r, k, 0], rows[r, k, 1]}};
  }
  return lists;
}

}  // namespace

Tensor to_tensor(std::span<const Box> boxes, DType dtype) {
  std::vector<double> values;
  values.reserve(4 * boxes.size());
  for (const auto& [x1, y1, x2, y2] : boxes) values.insert(values.end(), {x1, y1, x2, y2});
  return Tensor::of({std::ssize(boxes), 4}, values, dtype);
}

std::vector<Box> to_boxes(const Tensor& boxes) {
  const Tensor dense = to_checked_float64("boxes", boxes, 2, 4);
  const auto rows = make_accessor<const double, 2>(dense);
  std::vector<Box> result(rows.extent(0));
  for (Index r = 0; r < rows.extent(0); ++r)
    result[r] = {rows[r, 0], rows[r, 1], rows[r, 2], rows[r, 3]};
  return result;
}

Tensor to_tensor(const Polygon& points, DType dtype) {
  std::vector<double> values;
  for (const auto& [x, y] : points) values.insert(values.end(), {x, y});
  return Tensor::of({std::ssize(points), 2}, values, dtype);
}

std::vector<Polygon> to_polygons(const Tensor& points) { return to_point_lists<Point>(points); }

std::vector<Pose> to_poses(const Tensor& keypoints) { return to_point_lists<Keypoint>(keypoints); }

std::vector<Grasp> to_grasps(const Tensor& grasps) {
  const Tensor dense = to_checked_float64("grasps", grasps, 2, 5);
  const auto rows = make_accessor<const double, 2>(dense);
  std::vector<Grasp> result(rows.extent(0));
  for (Index r = 0; r < rows.extent(0); ++r)
    result[r] = {rows[r, 0], rows[r, 1], rows[r, 2], rows[r, 3], rows[r, 4]};
  return result;
}

}  // namespace falconet
