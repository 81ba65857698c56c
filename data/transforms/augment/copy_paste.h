// Copy-paste augmentation (Ghiasi et al. 2021): the instances of one image are cut out by their
// masks and pasted onto another. Few images then yield many scenes, and a model cannot identify an
// object by its background.
#pragma once

#include <span>
#include <vector>

#include "falconet/data/transforms/augment/sampling_context.h"
#include "falconet/data/transforms/labels/label_transform.h"

namespace falconet {

/// Appends `layer` to `components` as a source of instances to paste.
void add_copy_paste_layer(MixComponents& components, const MixComponents& layer);

/// Pastes each of `instances` that has a mask and passes can_paste() from `source_pixels` onto
/// `pixels`, and appends it to `objects`. source_pixels, pixels: [1, H, W, C], contiguous.
void paste_instances(const LabelSource& source, TransformedObjects instances,
                     const Tensor& source_pixels, const Tensor& pixels,
                     std::vector<Object>& objects);

/// True if `box` covers at most half of the box of each of `objects`.
bool can_paste(const Box& box, std::span<const Object> objects);

/// Blends `source_pixels` into `pixels` by `alpha`, a mask at input resolution, and removes the
/// occluded region from the masks and boxes of `objects`. Both tensors: [1, H, W, C], contiguous.
void composite_instance(const Tensor& source_pixels, const Mask& alpha, const Tensor& pixels,
                        std::span<Object> objects);

}  // namespace falconet
