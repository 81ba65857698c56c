// The guide's figures. The library's own functions compute everything that they show.
#pragma once

#include "falconet/falconet.h"
#include "panel.h"

namespace falconet::figures {

/// One generated image, and the batch that a model receives for it.
struct SyntheticSample {
  SyntheticSample(Task task, int image_size, std::uint64_t seed) {
    const Dataset dataset = generate_data(task, 1, image_size, seed);
    image = load_image(dataset.images[0]);
    batch = Loader(dataset, {.preprocessing = {.image_size = image_size},
                             .augmentation = {.flip = 0},
                             .batch_size = 1,
                             .masks = task == Task::masks})
                .batch(0);
  }

  const std::vector<Object>& objects() const { return batch.samples[0].objects; }

  /// A panel with the image and its ground-truth boxes.
  Panel draw_ground_truth(std::string title) const {
    Panel panel(std::move(title), image);
    for (const Object& object : objects()) panel.draw_box(object.box, {kBlack, 2});
    return panel;
  }

  Image image;
  Batch batch;
};

constexpr std::uint64_t kShapesSeed = 23;  ///< Generates three shapes of different sizes.
constexpr std::uint64_t kPairSeed = 25;    ///< Generates a circle, then a triangle.

void draw_engine_figures(const Path& output_directory);
void draw_rcnn_figures(const Path& output_directory);
void draw_one_stage_figures(const Path& output_directory);

}  // namespace falconet::figures
