#include "falconet/layers/ops/attention.h"

#include <cmath>
#include <limits>

#include "falconet/layers/ops/activation.h"
#include "falconet/layers/ops/arithmetic.h"
#include "falconet/layers/ops/indexing.h"
#include "falconet/layers/ops/matmul.h"

namespace falconet {

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options) {
  require(std::min({query.rank(), key.rank(), value.rank()}) >= 2 &&
              query.size(-1) == key.size(-1) && key.size(-2) == value.size(-2),
          "scaled_dot_product_attention: expected query [..., L, E], key [..., S, E] and value "
          "[..., S, V], but got {}, {} and {}",
          query.shape(), key.shape(), value.shape());
  const double scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(query.size(-1))));
  Tensor logits = matmul(query * scale, transpose(key));  // [..., L, S]

  Tensor allowed;
  if (options.mask.defined() && options.mask.dtype() == DType::boolean) {
    allowed = options.mask;
  } else if (options.mask.defined()) {
    logits = logits + options.mask;
  }
  if (options.is_causal) {
    const Tensor causal = arange(get_size(key, -2)) <= unsqueeze(arange(get_size(query, -2)), 1);
    allowed = allowed.defined() ? allowed & causal : causal;
  }
  if (!allowed.defined()) return matmul(softmax(logits), value);

  // A finite fill value keeps a fully masked row from becoming NaN.
  const Tensor fill = scalar_like(logits, std::numeric_limits<float>::lowest());
  return matmul(softmax(where(allowed, logits, fill)) * allowed, value);
}

}  // namespace falconet
