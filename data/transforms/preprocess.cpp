#include "falconet/data/transforms/preprocess.h"

#include "falconet/data/transforms/pipeline.h"

namespace falconet {

Batch make_input(const Scene& scene, const Preprocessing& preprocessing,
                 const ImageTransform& transform) {
  Batch batch = allocate_batch({&transform, 1}, std::ssize(preprocessing.streams));
  warp_image(render_and_downscale(scene, preprocessing, transform.scale()),
             {.transform = transform}, batch.pixels);
  return batch;
}

Batch make_input(const Scene& scene, const Preprocessing& preprocessing) {
  validate(preprocessing);
  return make_input(scene, preprocessing,
                    compute_resize_transform(scene.original_size(), preprocessing));
}

Batch make_input(const Image& image, const Preprocessing& preprocessing) {
  return make_input(Scene{image}, preprocessing);
}

}  // namespace falconet
