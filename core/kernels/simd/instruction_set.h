// Runtime dispatch: kernels are compiled for several instruction sets, and the best one that the
// CPU supports is selected at run time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace falconet {

/// The instruction sets that this CPU supports, best first, such as "AVX512" and "AVX2".
std::vector<std::string> get_instruction_sets();

/// The instruction set that kernels currently dispatch to.
std::string get_instruction_set();

/// Restricts the process to one of get_instruction_sets(). Must not be called while an op is
/// running.
void use_instruction_set(std::string_view name);

}  // namespace falconet
