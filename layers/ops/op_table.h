// Every differentiable op, with sample inputs: small, odd-sized, empty, and one per kernel.
// `falconet gradcheck` and the tests run this table, and a test fails if an op is missing from it.
#pragma once

#include <map>

#include "falconet/core/autograd/gradcheck.h"

namespace falconet {

struct OpCase {
  Function function;
  std::vector<Tensor> inputs;
};

/// Keyed by the name of the op's function.
using OpTable = std::map<std::string, std::vector<OpCase>>;

OpTable make_op_table();

}  // namespace falconet
