#include "falconet/layers/detection/box_coder.h"

#include <cmath>

#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"

namespace falconet {

Deltas BoxCoder::encode(const Box& reference, const Box& box) const {
  return {(box.centre().x - reference.centre().x) / reference.width() / center_std,
          (box.centre().y - reference.centre().y) / reference.height() / center_std,
          std::log(box.width() / reference.width()) / size_std,
          std::log(box.height() / reference.height()) / size_std};
}

Tensor BoxCoder::decode(const Tensor& references, const Tensor& deltas) const {
  const Tensor d = deltas.to(references.dtype());
  const Tensor sizes = get_box_sizes(references);
  const Tensor centers =
      get_top_left(references) + sizes / 2 + slice(d, 1, 0, 2) * center_std * sizes;
  const Tensor half_sizes = minimum(exp(slice(d, 1, 2, 4) * size_std), kMaxScale) * sizes / 2;
  return concatenate({centers - half_sizes, centers + half_sizes}, 1);
}

Box BoxCoder::decode(const Box& reference, const Deltas& deltas) const {
  const Tensor row = Tensor::of({1, 4}, {deltas.begin(), deltas.end()}, DType::float64);
  return to_boxes(decode(to_tensor(std::span(&reference, 1)), row)).front();
}

}  // namespace falconet
