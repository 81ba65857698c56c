#include "falconet/train/optim/ema.h"

#include "falconet/core/kernels/elementwise.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/core/runtime/profile.h"

namespace falconet {

void update_ema(const Module& ema, const Module& source, double weight) {
  const ProfileScope profile_scope("averaging weights");
  const std::vector<Parameter> ema_tensors = ema.tensors();
  const std::vector<Parameter> source_tensors = source.tensors();
  require(ema_tensors.size() == source_tensors.size(),
          "update_ema: ema has {} tensors, but source has {}", ema_tensors.size(),
          source_tensors.size());
  const auto interpolate = [w = static_cast<float>(weight)](float a, float b) {
    return (1 - w) * a + w * b;
  };
  parallel_for(std::ssize(ema_tensors), [&](Index i) {
    const Tensor& average = ema_tensors[i].value;
    kernels::map_into<float>(average, interpolate, average, source_tensors[i].value);
  });
}

}  // namespace falconet
