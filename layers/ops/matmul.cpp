#include "falconet/layers/ops/matmul.h"

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/gemm/blas.h"
#include "falconet/core/kernels/reduce.h"
#include "falconet/core/runtime/profile.h"
#include "falconet/layers/export/symbolic.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet {
namespace {

Shape get_batch_shape(const Tensor& x) { return Shape(std::span(x.shape().begin(), x.rank() - 2)); }

Shape append_matrix_axes(Shape batch_shape, Index rows, Index columns) {
  batch_shape.push_back(rows);
  batch_shape.push_back(columns);
  return batch_shape;
}

/// `x` broadcast to `batch_shape`, as [matrices, rows, columns].
Tensor to_matrix_batch(const Tensor& x, const Shape& batch_shape) {
  const Shape shape{batch_shape.count(), x.size(-2), x.size(-1)};
  if (x.rank() == 2 || batch_shape.rank() == 1) return x.broadcast_view(shape);
  return reshape(x.broadcast_view(append_matrix_axes(batch_shape, x.size(-2), x.size(-1))), shape);
}

}  // namespace

/// y = a b, so da = dy b^T and db = a^T dy.
Tensor matmul(const Tensor& a, const Tensor& b) {
  require(a.rank() >= 2 && b.rank() >= 2 && a.size(-1) == b.size(-2),
          "matmul: cannot multiply {} by {}", a.shape(), b.shape());
  require(a.dtype() == b.dtype(), "matmul: expected operands of one dtype, but got {} and {}",
          get_name(a.dtype()), get_name(b.dtype()));
  const Shape batch_shape = broadcast_shapes("matmul", get_batch_shape(a), get_batch_shape(b));
  const ProfileScope profile_scope(
      "matmul",
      2.0 * static_cast<double>(batch_shape.count() * a.size(-2) * a.size(-1) * b.size(-1)));
  const Tensor y = kernels::batched_matmul(to_matrix_batch(a.detach(), batch_shape),
                                           to_matrix_batch(b.detach(), batch_shape));
  const auto backward = [=](const Tensor& dy) {
    Gradients gradients(2);
    if (a.requires_grad()) gradients[0] = kernels::sum_to(matmul(dy, transpose(b)), a.shape());
    if (b.requires_grad()) gradients[1] = kernels::sum_to(matmul(transpose(a), dy), b.shape());
    return gradients;
  };
  const Tensor product = reshape(y, append_matrix_axes(batch_shape, a.size(-2), b.size(-1)));
  return trace_op(record("matmul", product, {a, b}, backward), "MatMul", {a, b});
}

}  // namespace falconet
