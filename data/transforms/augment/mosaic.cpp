#include "falconet/data/transforms/augment/mosaic.h"

#include <array>
#include <ranges>

#include "falconet/data/transforms/augment/random_affine.h"

namespace falconet {

MixComponents sample_mosaic(Index image_index, SamplingContext& context) {
  MixComponents components{{image_index}};
  while (components.size() < 4) components.push_back({context.sample_partner()});

  const auto [width, height] = context.canvas_size;
  const int x = static_cast<int>(context.random.uniform(0.25, 0.75) * width);
  const int y = static_cast<int>(context.random.uniform(0.25, 0.75) * height);
  const std::array<PixelRect, 4> tiles{
      {{0, 0, x, y}, {x, 0, width, y}, {0, y, x, height}, {x, y, width, height}}};
  for (auto&& [component, tile] : std::views::zip(components, tiles)) {
    const ImageSize original_size = context.dataset.images[component.image_index].size;
    component.transform = sample_affine_in_tile(original_size, tile, context);
  }
  return components;
}

}  // namespace falconet
