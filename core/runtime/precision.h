// Mixed precision for convolutions and linear layers. Tensors, accumulators and weights are always
// float32; bfloat16 only rounds the two operands of each product to 8 significant bits.
#pragma once

namespace falconet {

enum class Precision { float32, bfloat16 };

/// True if the CPU has bfloat16 product instructions. Otherwise bfloat16 is emulated, and slower
/// than float32.
bool has_native_bfloat16();

/// The precision that trains fastest on this CPU, chosen by CPU features.
Precision get_fastest_precision();

/// Like torch.autocast: within the scope, ops called on this thread use `precision`, and so do
/// their backward passes.
class PrecisionScope {
 public:
  explicit PrecisionScope(Precision precision);
  ~PrecisionScope();
  PrecisionScope(const PrecisionScope&) = delete;
  PrecisionScope& operator=(const PrecisionScope&) = delete;

  /// The precision of the innermost scope on this thread; float32 outside any scope.
  static Precision current();

 private:
  Precision previous_;
};

}  // namespace falconet
