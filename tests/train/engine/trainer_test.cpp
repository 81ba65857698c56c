#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("equal seeds give identical model files for any thread count") {
  for (const Family& family : get_families()) {
    const TemporaryDirectory directory;
    const auto train_and_read = [&](const char* name, const char* seed) {
      const Plan plan = make_tiny_config(family.name, {{"train.steps", "3"},
                                                       {"train.seed", seed},
                                                       {"input.size", "128"},
                                                       {"backbone.width", "0.25"}});
      return read_file(train(plan, make_tiny_data(plan), directory / name).best_model);
    };
    set_thread_count(1);
    const std::string single_threaded = train_and_read("a", "0");
    set_thread_count(0);
    CHECK((single_threaded == train_and_read("b", "0")));
    CHECK((single_threaded != train_and_read("c", "1")));
  }
}

TEST_CASE("with a batch size of 1 or 2, the last steps use frozen batch norm statistics") {
  CHECK(make_tiny_config("yolo", {{"train.batch_size", "4"}}).frozen_batch_norm_fraction == 0);
  const Plan plan = make_tiny_config("yolo", {{"train.steps", "10"}, {"train.average", "0"}});
  const TemporaryDirectory directory;
  const auto get_weights_after = [&](Index steps) {
    StopAfter observer(steps);
    train(plan, make_tiny_data(plan), directory / std::to_string(steps), &observer);
    return read_safetensors(directory / std::to_string(steps) / "last.safetensors").tensors;
  };
  const std::array states{get_weights_after(7), get_weights_after(8), get_weights_after(9)};
  const auto has_changed = [&](int index, const char* name) {
    return states[index].at(name).values() != states[index + 1].at(name).values();
  };
  CHECK(has_changed(0, "necks.0.0.1.running_mean"));
  CHECK_FALSE(has_changed(1, "necks.0.0.1.running_mean"));
  CHECK((has_changed(1, "necks.0.0.0.weight") && has_changed(1, "necks.0.0.1.weight")));
}

TEST_CASE("train rejects a used directory, missing annotations and a non-finite loss") {
  const TemporaryDirectory directory;
  train_small_model(directory / "a", {});
  CHECK_ERROR(train_small_model(directory / "a", {}), "already contains a run");
  CHECK_ERROR(train(Plan(make_small_settings({})), make_small_data(Task::grasps), directory / "b"),
              "mask-rcnn needs masks, but the dataset has grasps");
  CHECK_FALSE(std::filesystem::exists(directory / "b"));
  CHECK_ERROR(train_small_model(directory / "c", {{"train.optimizer", "sgd"},
                                                  {"train.lr", "100"},
                                                  {"train.clip_norm", "0"},
                                                  {"train.warmup", "0"},
                                                  {"train.steps", "30"},
                                                  {"backbone.norm", "frozen"},
                                                  {"fpn.norm", "none"}}),
              "try a lower");
}

TEST_CASE("a skeleton with one keypoint is rejected before training") {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("pointset-pose", {{"train.steps", "1"}});
  Splits data = make_tiny_data(plan);
  data.train.categories[0].skeleton = {.names = {"tip"}, .oks_sigmas = {0.1}};
  CHECK_ERROR(train(plan, data, directory / "a"), "at least two keypoints");
}

}  // namespace
}  // namespace falconet
