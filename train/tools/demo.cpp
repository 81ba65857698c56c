#include "falconet/train/tools/demo.h"

#include "falconet/data/synthetic/grasp_scenes.h"
#include "falconet/data/synthetic/shapes.h"
#include "falconet/data/synthetic/stick_figures.h"
#include "falconet/models/registry.h"

namespace falconet {
namespace {

constexpr int kDemoImageSize = 128;

struct SyntheticTask {
  Task task;
  Dataset (*generate)(int image_count, int image_size, std::uint64_t seed);
  /// Synthetic images are plentiful, so only a task that must cover every rotation is augmented.
  bool needs_augmentation;
};

const SyntheticTask& get_synthetic_task(Task task) {
  static constexpr std::array kTasks{SyntheticTask{Task::boxes, generate_shapes, false},
                                     SyntheticTask{Task::masks, generate_shapes, false},
                                     SyntheticTask{Task::keypoints, generate_figures, false},
                                     SyntheticTask{Task::grasps, generate_grasp_scenes, true}};
  static_assert(kTasks.size() == kTaskNames.size());
  return *std::ranges::find(kTasks, task, &SyntheticTask::task);
}

SettingLayers add_demo_layer(SettingLayers layers) {
  constexpr SettingSource kSource = SettingSource::demo;
  layers.add(kSource, {{"input.size", std::to_string(kDemoImageSize)},
                       {"train.weights", "none"},
                       {"train.evaluations", "4"},
                       {"train.batch_size", "8"}});
  Settings family_settings(layers);
  const SettingTexts& family_defaults = resolve_family(family_settings).demo;
  layers.add(kSource, family_defaults);

  SettingTexts defaults;
  if (!get_synthetic_task(resolve_blueprint(layers).labels).needs_augmentation) {
    defaults = {{"augment.min_scale", "1"},  {"augment.max_scale", "1"},
                {"augment.stretch", "0"},    {"augment.shift", "0"},
                {"augment.first_size", "1"}, {"augment.copy_paste", "0"},
                {"augment.colour", "0"}};
  }
  if (layers.find("train.steps") == nullptr && layers.find("train.epochs") == nullptr)
    defaults["train.seconds"] = "55";
  layers.add(kSource, defaults).add(kSource, family_defaults);  // The family's values win.
  return layers;
}

}  // namespace

Dataset generate_data(Task task, int image_count, int image_size, std::uint64_t seed) {
  return get_synthetic_task(task).generate(image_count, image_size, seed);
}

Splits generate_demo_splits(Task task) {
  return {.train = generate_data(task, 2000, kDemoImageSize, 1),
          .val = generate_data(task, 50, kDemoImageSize, 2)};
}

Demo::Demo(const SettingLayers& overrides)
    : plan(add_demo_layer(overrides)),
      data(generate_demo_splits(plan.blueprint.labels)),
      test_set(generate_data(plan.blueprint.labels, 200, kDemoImageSize, 3)) {}

std::vector<ImageRecord> Demo::get_preview_images() const {
  return {test_set.images.begin(), test_set.images.begin() + 16};
}

}  // namespace falconet
