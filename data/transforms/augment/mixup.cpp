#include "falconet/data/transforms/augment/mixup.h"

#include <cmath>
#include <numbers>

namespace falconet {

// The density of Beta(1.5, 1.5), proportional to sqrt(x (1 - x)), is a semicircle: the marginal
// density of the x coordinate of a uniform point in a disk.
double sample_mixup_weight(Random& random) {
  const double radius = std::sqrt(random.uniform());
  return 0.5 + 0.5 * radius * std::cos(random.uniform(0, 2 * std::numbers::pi));
}

void add_mixup_layer(MixComponents& components, double weight, const MixComponents& layer) {
  for (MixComponent& component : components) component.weight = weight;
  for (const MixComponent& component : layer) {
    components.emplace_back(component).weight = 1 - weight;
  }
}

}  // namespace falconet
