#include "falconet/layers/modules/module_list.h"

#include <ranges>

#include "falconet/layers/modules/layers.h"
#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

std::vector<std::string> get_parameter_names(const Module& module) {
  return module.parameters() | std::views::transform(&Parameter::name) |
         std::ranges::to<std::vector>();
}

TEST_CASE("ModuleList registers its elements by index, also when nested") {
  ModuleList<ModuleList<Norm>> stages;
  stages.emplace_back().emplace_back(NormKind::group, 4);
  stages.emplace_back().emplace_back(NormKind::group, 4);
  stages[0].emplace_back(NormKind::group, 4);
  CHECK(get_parameter_names(stages) == std::vector<std::string>{"0.0.weight", "0.0.bias",
                                                                "0.1.weight", "0.1.bias",
                                                                "1.0.weight", "1.0.bias"});
}

TEST_CASE("ModuleList keeps references valid as it grows, and checks indices") {
  ModuleList<Dropout> list;
  CHECK_ERROR(list.back(), "empty list");
  const Dropout& first = list.emplace_back(0.5);
  for (int i = 1; i < 100; ++i) list.emplace_back(0.5);
  CHECK(list.size() == 100);
  CHECK(&list[0] == &first);
  CHECK(&list.back() == &list[99]);
  CHECK_ERROR(list[100], "index 100 is out of range for size 100");
}

TEST_CASE("ModuleList iterates in order, and forwards gradients, mode and freezing") {
  Random random(0);
  ModuleList<Linear> layers;
  layers.emplace_back(Linear::Options{.inputs = {3}, .outputs = 5}, random);
  layers.emplace_back(Linear::Options{.inputs = {5}, .outputs = 2}, random);
  Tensor x = Tensor::full({4, 3}, 1);
  for (const Linear& layer : std::as_const(layers)) x = layer(x);
  sum(x).backward();
  CHECK(layers.gradients().at("1.bias").values() == std::vector<double>{4, 4});

  layers.set_training(false);
  CHECK_FALSE(layers[1].training());
  layers[0].freeze();
  CHECK(get_parameter_names(layers) == std::vector<std::string>{"1.weight", "1.bias"});
}

}  // namespace
}  // namespace falconet
