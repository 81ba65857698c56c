#include "falconet/train/export/export.h"

#include <nlohmann/json.hpp>

#include "falconet/layers/ops.h"
#include "falconet/models/registry.h"
#include "falconet/train/checkpoint/initial_weights.h"
#include "falconet/train/engine/setup.h"

#include "falconet/train/export/onnx_file.h"
#include "falconet/train/tools/demo.h"
#include "tests/support/cli_fixture.h"
#include "tests/support/perturbed_model.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("an export to torchvision reads back as weights, with its settings") {
  const TemporaryDirectory directory;
  const Detector detector(
      {{"model", "faster-rcnn"}, {"preset", "torchvision"}, {"rpn.anchor_sides", "8,9,10,11,12"}},
      {{7, "dog"}}, 1);
  detector.save(directory / "model");
  export_model(directory / "model", directory / "new/peer", {ExportFormat::torchvision});

  const Json arguments =
      Json::parse(read_safetensors(directory / "new/peer").metadata.at("torchvision"));
  CHECK(arguments["class"] == "FasterRCNN");
  CHECK(arguments["anchors"]["sizes"] == Json{{8}, {9}, {10}, {11}, {12}});
  CHECK(arguments["arguments"]["num_classes"] == 2);

  const InitialWeights weights(directory / "new/peer");
  const Detector reloaded(weights.infer_settings({}), detector.categories(), 2);
  weights.load_into(reloaded.model(), "resnet18");
  CHECK(reloaded.settings().json() == detector.settings().json());
  const NamedTensors state = reloaded.model().state();
  for (const auto& saved : detector.model().state())
    CHECK_MESSAGE(sum(abs(saved.second - state.at(saved.first))).item() == 0, saved.first);
}

TEST_CASE("export replaces only an earlier export") {
  const TemporaryDirectory directory;
  const Path model = directory / "model.safetensors";
  make_perturbed_model("yolo").save(model);
  const std::map<std::string, std::string> user_files{
      {"labels.json", R"({"images": []})"},
      {"pytorch.onnx", "\x08\x08\x12\x07pytorch\x1a"},
      {"copy.bin", read_file(model)}};
  for (const auto& file : user_files) {
    const Path path = directory.write(file.first, file.second);
    CHECK_ERROR(export_model(model, path), file.first + ": exists, and is not an earlier export");
    CHECK((read_file(path) == file.second));
  }
  if (!can_write_onnx()) return;
  const Path output_path = directory.write("model.onnx", "");
  export_model(model, output_path);
  const std::string first_export = read_file(output_path);
  export_model(model, output_path, {.input_size = ImageSize{64, 64}});
  CHECK((read_file(output_path) != first_export));
}

TEST_CASE("export rejects invalid requests, and overwrites no weights") {
  const CliFixture cli;
  make_perturbed_model("yolo").save(cli / "best.safetensors");
  make_perturbed_model("mask-rcnn", {{"preset", "torchvision"}}).save(cli / "narrow.safetensors");
  std::filesystem::create_symlink("best.safetensors", cli / "link.onnx");
  const std::string before = read_file(cli / "best.safetensors");
  const std::string command = "export best.safetensors ";
  cli.check_fails(command + "--to onnx --out ./best.safetensors", 1, "the model itself");
  cli.check_fails(command + "--to onnx --out link.onnx", 1, "the model itself");
  cli.check_fails(command + "--to onnx --out narrow.safetensors", 1, "not an earlier export");
  cli.check_fails(command + "--to onnx --out a --input-size 100x64", 2, "multiple of 32");
  cli.check_fails(command + "--to tflite --out a", 2, "tflite");
  cli.check_fails(command + "--to torchvision --out a", 1, "yolo with the preset small");
  cli.check_fails("export narrow.safetensors --to torchvision --out a", 1, "backbone.width=0.0625");
  CHECK((read_file(cli / "best.safetensors") == before));
  CHECK(!std::filesystem::exists(cli / "a"));
}

}  // namespace
}  // namespace falconet
