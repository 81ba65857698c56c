#include "falconet/models/grasp/voting.h"

#include <ranges>

#include "falconet/layers/ops.h"

namespace falconet {

Tensor Flip::apply_to_pixels(const Tensor& pixels, std::span<const Stream> streams) const {
  Tensor result = pixels;
  if (horizontal) result = flip(result, 2);
  if (vertical) result = flip(result, 1);
  if (!(horizontal || vertical) || !std::ranges::contains(streams, Stream::normals)) return result;

  // A normal's component along a flipped axis is negated: v becomes 1 - v before normalization.
  std::vector<double> scales(pixels.size(3), 1);
  std::vector<double> offsets(pixels.size(3), 0);
  for (const auto& [i, stream] : std::views::enumerate(streams)) {
    for (const auto& [component, is_flipped] : {std::pair(0, horizontal), std::pair(1, vertical)}) {
      if (stream != Stream::normals || !is_flipped) continue;
      scales[3 * i + component] = -1;
      offsets[3 * i + component] =
          (1 - 2 * Preprocessing::kMean[component]) / Preprocessing::kStd[component];
    }
  }
  const Shape shape{pixels.size(3)};
  return result * Tensor::of(shape, scales, pixels.dtype()) +
         Tensor::of(shape, offsets, pixels.dtype());
}

Tensor Flip::apply_to_grasps(const Tensor& grasps, const Tensor& input_size) const {
  const Tensor is_flipped = Tensor::of({2}, {1.0 * horizontal, 1.0 * vertical}, DType::boolean);
  const Tensor centers = slice(grasps, 1, 0, 2);
  const Tensor angles = slice(grasps, 1, 4, 5);
  return concatenate({where(is_flipped, input_size - centers, centers), slice(grasps, 1, 2, 4),
                      horizontal != vertical ? wrap_angles(-angles) : angles},
                     1);
}

Tensor wrap_angles(const Tensor& degrees) {
  const Tensor wrapped = degrees - 180 * floor(degrees / 180);
  // Rounding can leave the result just outside the range, where the angle is 0.
  return where((wrapped < 0) | (wrapped >= 180), scalar_like(wrapped, 0), wrapped);
}

Tensor rescore_by_votes(const Tensor& grasps, const Tensor& scores, double radius) {
  const auto get_differences = [&](Index column) {  // [R, R]
    const Tensor values = select(grasps, 1, column).to(scores.dtype()).contiguous();
    return values - unsqueeze(values, 1);
  };
  const Tensor squared_distances = square(get_differences(0)) + square(get_differences(1));
  const Tensor angle_differences = 90 - abs(abs(get_differences(4)) - 90);
  const Tensor votes =
      sum(scores * square(scores) * exp(squared_distances / (-2 * radius * radius)) *
              relu(1 - angle_differences / 45),
          1);
  // The padding gives an empty list a maximum.
  const Tensor max_votes = max(pad(votes, 0, 0, 1));
  return where(max_votes > 0, max(pad(scores, 0, 0, 1)) * votes / max_votes, scores);
}

}  // namespace falconet
