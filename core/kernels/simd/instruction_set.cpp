#include "falconet/core/kernels/simd/instruction_set.h"

#include <hwy/targets.h>

#include <algorithm>

#include "falconet/core/base/error.h"
#include "falconet/core/base/text.h"
#include "falconet/core/kernels/simd/vectorize.h"

namespace falconet {
namespace {

/// Highway's targets, best first.
const std::vector<std::int64_t>& get_supported_targets() {
  static const std::vector<std::int64_t> supported = hwy::SupportedAndGeneratedTargets();
  return supported;
}

std::string get_target_name(std::int64_t target) {
  return target == HWY_AVX3 ? "AVX512" : hwy::TargetName(target);
}

std::int64_t& get_current_target() {
  static std::int64_t target = get_supported_targets().front();
  return target;
}

}  // namespace

std::vector<std::string> get_instruction_sets() {
  std::vector<std::string> names;
  for (const std::int64_t target : get_supported_targets())
    names.push_back(get_target_name(target));
  return names;
}

std::string get_instruction_set() { return get_target_name(get_current_target()); }

void use_instruction_set(std::string_view name) {
  const std::vector<std::string> names = get_instruction_sets();
  const auto match = std::ranges::find(names, name);
  require(match != names.end(),
          "instruction set {} is not supported by this CPU; expected one of {}", name,
          join_strings(names));
  get_current_target() = get_supported_targets()[match - names.begin()];
  hwy::DisableTargets(get_current_target() - 1);  // Better targets have lower bits.
}

kernels::VectorUnit kernels::get_vector_unit() {
  if (get_current_target() == HWY_AVX3) return VectorUnit::avx512;
  return get_current_target() == HWY_AVX2 ? VectorUnit::avx2 : VectorUnit::baseline;
}

}  // namespace falconet
