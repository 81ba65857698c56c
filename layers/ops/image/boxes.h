// Functions of box tensors, as in torchvision.ops.boxes. Boxes are [R, 4]: x1, y1, x2, y2. They are
// composed of tensor ops, so they export.
#pragma once

#include "falconet/core/structures/tensor_conversion.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// [R, 2]: x1 and y1.
Tensor get_top_left(const Tensor& boxes);
/// [R, 2]: the width and the height.
Tensor get_box_sizes(const Tensor& boxes);
/// [R]
Tensor get_box_areas(const Tensor& boxes);

/// Clamps the boxes to an image whose `image_size` is [2]: the width and the height.
Tensor clip_boxes(const Tensor& boxes, const Tensor& image_size);

/// The indices of the boxes whose width and height are both at least the scalar `min_size`.
Tensor find_large_boxes(const Tensor& boxes, const Tensor& min_size);

/// The IoU of each pair: [A, 4] and [B, 4] -> [A, B]. It is 0 for a box with no area.
Tensor box_iou(const Tensor& a, const Tensor& b);

/// Box voting (Gidaris and Komodakis 2015). Each box at `keep_indices` becomes the mean of all
/// boxes of its group, itself included, weighted by score^2 max(IoU - 0.5, 0), so that their
/// localization errors partly cancel. Returns [keep_indices.count(), 4].
Tensor vote_boxes(const Tensor& boxes, const Tensor& scores, const Tensor& groups,
                  const Tensor& keep_indices);

}  // namespace falconet
