#include "falconet/train/optim/orthogonalize.h"

#include "falconet/layers/ops.h"

namespace falconet {

// Newton-Schulz iteration: x <- x z, with z = a + b g + c g^2 and the Gram matrix g = x^T x, maps
// each singular value s to a s + b s^3 + c s^5. The next g is z g z, so the iterations need only
// [columns, columns] matrices, and `matrix` is multiplied once, by the product of all z.
Tensor orthogonalize(const Tensor& matrix) {
  constexpr int kIterations = 5;
  constexpr double kA = 3.4445;
  constexpr double kB = -4.7750;
  constexpr double kC = 2.0315;

  const Index n = matrix.size(1);
  const auto diagonal = [n](const Tensor& square) { return square.view({n}, {n + 1}); };
  const Tensor identity = Tensor::zeros({n, n});
  diagonal(identity).copy_from(Tensor::full({}, 1));

  Tensor gram = matmul(transpose(matrix), matrix);
  const double squared_norm = sum(diagonal(gram)).item() + 1e-30;
  gram = gram / squared_norm;  // All singular values are now at most 1.
  Tensor product = identity / std::sqrt(squared_norm);
  for (int iteration = 1; iteration <= kIterations; ++iteration) {
    const Tensor z = kA * identity + matmul(gram, kB * identity + kC * gram);
    product = matmul(product, z);
    if (iteration < kIterations) gram = matmul(z, matmul(gram, z));
  }
  return matmul(matrix, product);
}

}  // namespace falconet
