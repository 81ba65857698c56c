#pragma once

#include <optional>

#include "falconet/core/tensor/tensor.h"

namespace falconet {

struct AttentionOptions {
  /// Undefined, or broadcastable to [..., L, S]. A bool mask is true where a query may attend to a
  /// key; a floating-point mask is added to the logits.
  Tensor mask;
  bool is_causal = false;       ///< Query i attends only to keys 0 to i.
  std::optional<double> scale;  ///< 1 / sqrt(E) by default.
};

/// softmax(scale query key^T + mask) value (Vaswani et al. 2017). A query that a bool mask blocks
/// from every key gives zeros.
/// query: [..., L, E], key: [..., S, E], value: [..., S, V] -> [..., L, V]
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options = {});

}  // namespace falconet
