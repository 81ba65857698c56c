#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

std::vector<double> read_weight(const Path& file, const std::string& name) {
  return read_safetensors(file).tensors.at(name).values();
}

TEST_CASE("classifier weights initialize every stream, and stay frozen during train.head_only") {
  const TemporaryDirectory directory;
  Random random(3);
  const NamedTensors classifier = ResNet({.name = "light", .width = 0.5}, 5, random).state();
  write_safetensors(directory / "imagenet", {classifier});
  const auto train_with_head_only = [&](const std::string& head_only) {
    return train_small_model(directory / head_only, {{"model", "grasp"},
                                                     {"input.streams", "rgb,normals"},
                                                     {"train.average", "0"},
                                                     {"train.weights", directory / "imagenet"},
                                                     {"train.head_only", head_only}});
  };
  const std::vector<double> initial_values = classifier.at("layer2.0.conv1.weight").values();
  const Path frozen_run = train_with_head_only("1");
  const Path unfrozen_run = train_with_head_only("0.5");
  for (const std::string stream : {"streams.0.", "streams.1."}) {
    CHECK(read_weight(frozen_run, stream + "layer2.0.conv1.weight") == initial_values);
    CHECK(read_weight(unfrozen_run, stream + "layer2.0.conv1.weight") != initial_values);
  }
  CHECK_ERROR(train_small_model(directory / "c", {{"train.weights", directory / "imagenet"},
                                                  {"backbone.name", "resnet18"}}),
              "for the backbone light, not resnet18");
  CHECK_ERROR(train_small_model(directory / "d", {{"train.weights", directory / "imagenet"},
                                                  {"backbone.width", "1"}}),
              "do not match this model");
}

TEST_CASE(
    "weights with an unused tensor in a stage are rejected, but batch counters are accepted") {
  const TemporaryDirectory directory;
  Random random(3);
  NamedTensors classifier = ResNet({.name = "light", .width = 0.5}, 5, random).state();
  classifier["fc.weight"] = Tensor::zeros({10, 128});
  classifier["layer1.0.bn1.num_batches_tracked"] = Tensor::full({}, 7, DType::int64);
  const auto train_from_classifier = [&](const std::string& run, const std::string& norm) {
    write_safetensors(directory / "w", {classifier});
    return train_small_model(
        directory / run,
        {{"train.weights", directory / "w"}, {"train.steps", "1"}, {"backbone.norm", norm}});
  };
  CHECK_NOTHROW(train_from_classifier("a", "batch"));
  CHECK_NOTHROW(train_from_classifier("b", "group"));
  classifier["layer2.0.se.fc1.weight"] = Tensor::zeros({2, 32, 1, 1});
  CHECK_ERROR(train_from_classifier("c", "batch"), "has no tensor layer2.0.se.fc1.weight");

  TensorFile detector = read_safetensors(directory / "a/last.safetensors");
  detector.tensors["backbone.body.layer1.0.se.fc1.bias"] = Tensor::zeros({2});
  write_safetensors(directory / "detector", detector);
  CHECK_ERROR(train_small_model(directory / "d", {{"train.weights", directory / "detector"}}),
              "has no tensor backbone.body.layer1.0.se.fc1.bias");
}

TEST_CASE("a detector is fine-tuned on other classes, also from torchvision's legacy names") {
  const TemporaryDirectory directory;
  const SettingTexts settings{{"preset", "torchvision"}, {"train.lr", "0"}, {"train.steps", "1"}};
  Detector(Plan(make_small_settings(settings)).model, {{1, "only"}}, 9).save(directory / "ours");
  TensorFile legacy{read_safetensors(directory / "ours").tensors};
  const std::map<std::string, std::string> names{
      {"backbone.fpn.inner_blocks.1.0.weight", "backbone.fpn.inner_blocks.1.weight"},
      {"rpn.head.conv.0.0.weight", "rpn.head.conv.weight"},
      {"roi_heads.mask_head.2.0.weight", "roi_heads.mask_head.mask_fcn3.weight"}};
  for (const auto& [current_name, legacy_name] : names)
    legacy.tensors[legacy_name] = legacy.tensors.extract(current_name).mapped();
  write_safetensors(directory / "older", legacy);

  // A Falconet model file supplies its settings. Weights from torchvision need explicit ones.
  train(Plan({{"model", "mask-rcnn"},
              {"train.weights", directory / "ours"},
              {"train.lr", "0"},
              {"train.steps", "1"}}),
        make_small_data(Task::masks), directory / "a");
  SettingTexts overrides = settings;
  overrides["train.weights"] = directory / "older";
  for (const Path& tuned :
       {directory / "a/last.safetensors", train_small_model(directory / "b", overrides)}) {
    CHECK(read_weight(tuned, "roi_heads.box_predictor.cls_score.bias").size() == 4);
    for (const auto& entry : names)
      CHECK(read_weight(tuned, entry.first) == read_weight(directory / "ours", entry.first));
  }
}

TEST_CASE("a mask model is fine-tuned on a dataset that has only boxes") {
  const TemporaryDirectory directory;
  const Plan plan = make_tiny_config("pointset", {{"train.steps", "1"}});
  Splits data = make_tiny_data(plan);
  const Path mask_model_path = train(plan, data, directory / "a").best_model;
  for (Dataset* split : {&data.train, &data.val}) {
    for (ImageRecord& image : split->images) {
      for (Annotation& annotation : image.annotations) annotation.segmentation.reset();
    }
  }
  const TrainingResult boxes =
      train(plan.with({{"train.weights", mask_model_path}}), data, directory / "b");
  CHECK(Detector::load(boxes.best_model).blueprint().labels == Task::boxes);
}

}  // namespace
}  // namespace falconet
