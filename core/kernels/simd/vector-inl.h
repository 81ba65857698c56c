// Definitions shared by the Highway kernels. Highway includes this header once per instruction set,
// so its include guard toggles.
#if defined(FALCONET_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FALCONET_VECTOR_INL
#undef FALCONET_VECTOR_INL
#else
#define FALCONET_VECTOR_INL
#endif

#include <hwy/highway.h>

#include "falconet/core/kernels/conv/epilogue.h"

HWY_BEFORE_NAMESPACE();
namespace falconet::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> kTag;
constexpr Index kLanes = hn::MaxLanes(kTag);
using Vector = hn::Vec<decltype(kTag)>;

/// Prefetches `pixel + offset`, for kernels that access more rows at once than the hardware
/// prefetcher tracks. The address may be out of bounds, which a prefetch allows.
HWY_INLINE void prefetch_at_offset(const float* pixel, Index offset) {
  __builtin_prefetch(pixel + offset, 0, 2);
}

/// Applies `epilogue` to one vector of channels, which starts at element `index` of the output.
HWY_INLINE Vector apply_epilogue(const Epilogue<float>& epilogue, Vector sums, Index index,
                                 Index channel) {
  if (epilogue.scale != nullptr) sums = sums * hn::LoadU(kTag, epilogue.scale + channel);
  if (epilogue.bias != nullptr) sums = sums + hn::LoadU(kTag, epilogue.bias + channel);
  if (epilogue.residual != nullptr) sums = sums + hn::LoadU(kTag, epilogue.residual + index);
  return epilogue.activation == Activation::relu ? hn::IfThenZeroElse(sums < hn::Zero(kTag), sums)
                                                 : sums;
}

}  // namespace falconet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
