// Converts one image to a network input for inference: resize, normalize and pad.
#pragma once

#include "falconet/data/rgbd/scene.h"
#include "falconet/data/transforms/image_transform.h"

namespace falconet {

/// A batch of one image. The pixels equal those of training without augmentation.
Batch make_input(const Scene& scene, const Preprocessing& preprocessing);
Batch make_input(const Image& image, const Preprocessing& preprocessing);

/// A batch of one image, warped by `transform` instead of the resize that `preprocessing` implies.
Batch make_input(const Scene& scene, const Preprocessing& preprocessing,
                 const ImageTransform& transform);

}  // namespace falconet
