#include "falconet/core/kernels/gemm/blas.h"

#include <cblas.h>

#include "falconet/core/kernels/range.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {
namespace {

constexpr Index kBlockSize = 256;

/// A batch of matrices in row-major or column-major layout, the two that BLAS accepts.
struct BlasOperand {
  explicit BlasOperand(const Tensor& matrices) {
    const Shape& strides = matrices.strides();
    const bool is_row_major = strides[2] == 1 && strides[1] >= matrices.size(2);
    const bool is_column_major = !is_row_major && strides[1] == 1 && strides[2] >= matrices.size(1);
    tensor = is_row_major || is_column_major ? matrices : matrices.detach().clone();
    transpose = is_column_major ? CblasTrans : CblasNoTrans;
    leading_dimension = static_cast<int>(tensor.strides()[is_column_major ? 2 : 1]);
  }

  template <class T>
  const T* get_element(Index batch_index, Index row, Index column) const {
    const Shape& strides = tensor.strides();
    return tensor.data<T>() + batch_index * strides[0] + row * strides[1] + column * strides[2];
  }

  Tensor tensor;
  CBLAS_TRANSPOSE transpose;
  int leading_dimension;
};

}  // namespace

Tensor batched_matmul(const Tensor& a, const Tensor& b) {
  // TBB runs the blocks in parallel; OpenBLAS's own thread pool would oversubscribe the cores.
  [[maybe_unused]] static const bool single_threaded = (openblas_set_num_threads(1), true);

  const Shape shape{a.size(0), a.size(1), b.size(2)};
  if (a.count() == 0 || b.count() == 0) return Tensor::zeros(shape, a.dtype());
  Tensor c = Tensor::empty(shape, a.dtype());
  const BlasOperand left(a);
  const BlasOperand right(b);
  const Range all_rows{0, shape[1]};
  const Range all_columns{0, shape[2]};
  const Index row_block_count = all_rows.count_blocks(kBlockSize);
  const Index column_block_count = all_columns.count_blocks(kBlockSize);
  dispatch_dtype(c.dtype(), [&]<class T>() {
    const auto gemm = std::get<std::is_same_v<T, double>>(std::pair(&cblas_sgemm, &cblas_dgemm));
    parallel_for(shape[0] * row_block_count * column_block_count, [&](Index task) {
      const Index batch_index = task / (row_block_count * column_block_count);
      const Range rows =
          all_rows.get_block(task / column_block_count % row_block_count, kBlockSize);
      const Range columns = all_columns.get_block(task % column_block_count, kBlockSize);
      T* out = c.data<T>() + (batch_index * shape[1] + rows.begin) * shape[2] + columns.begin;
      gemm(CblasRowMajor, left.transpose, right.transpose, rows.size(), columns.size(), a.size(2),
           1, left.get_element<T>(batch_index, rows.begin, 0), left.leading_dimension,
           right.get_element<T>(batch_index, 0, columns.begin), right.leading_dimension, 0, out,
           shape[2]);
    });
  });
  return c;
}

}  // namespace falconet::kernels
