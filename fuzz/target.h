// The interface of a fuzz target.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "falconet/core/base/error.h"

namespace falconet::fuzz {

/// Defined by each target. It may throw Error, but no other exception.
void fuzz_input(std::string_view input);

/// Aborts if an invariant of the parser is violated, so that libFuzzer reports the input.
inline void check_invariant(bool condition) {
  if (!condition) std::abort();
}

}  // namespace falconet::fuzz
