// The ONNX export of each model. tests/onnxruntime/check_exports.py compares the values.
#include <ranges>

#include "falconet/falconet.h"
#include "falconet/train/export/model_graph.h"
#include "tests/support/cli_fixture.h"
#include "tests/support/onnx_cases.h"
#include "tests/support/perturbed_model.h"

namespace falconet {
namespace {

using namespace testing;

OnnxCase make_case(const Detector& detector, const Batch& batch) {
  const NoGrad no_grad;
  const ImageInput input = get_image_input(batch, 0);
  return {{{"image", permute(input.pixels, {0, 3, 1, 2})},
           {"image_info", concatenate({input.size, unsqueeze(input.scale, 0)}, 0)}},
          std::ranges::to<NamedTensors>(get_export_outputs(detector.model().detect_image(input)))};
}

/// The outputs that docs/export.md lists for the detector.
std::vector<std::string> get_documented_outputs(const Detector& detector) {
  const Task task = detector.blueprint().labels;
  if (task == Task::grasps) return {"scores", "grasps"};
  if (task == Task::boxes) return {"scores", "labels", "boxes"};
  if (task == Task::keypoints) return {"scores", "labels", "boxes", "joints"};
  return {"scores", "labels", "boxes",
          dynamic_cast<const Rcnn*>(&detector.model()) != nullptr ? "masks" : "outlines"};
}

/// Checks the export on `batch`, which must have detections, and on the same pixels with an empty
/// image, which has none.
void check_model_export(const std::string& name, const Detector& detector, Batch batch,
                        std::optional<ImageSize> input_size = {}) {
  CAPTURE(name);
  const graph::Graph graph = trace_model(detector, input_size);
  CHECK(std::ranges::equal(graph.outputs, get_documented_outputs(detector), {},
                           &graph::ValueInfo::name));
  std::vector cases{make_case(detector, batch)};
  batch.samples[0].size = {};
  cases.push_back(make_case(detector, batch));
  CHECK(cases[0].expected_outputs.at("scores").count() > 0);
  CHECK(cases[1].expected_outputs.at("scores").count() == 0);
  check_onnx_export(name, graph, cases);
}

/// Checks an untrained model on noise. Unless the model has a fixed input size, the size is neither
/// of the two that the export traces.
void check_perturbed_model(const std::string& name, const std::string& model,
                           SettingTexts settings) {
  settings.emplace("detect.max_detections", "8");
  if (model != "grasp") settings.emplace("detect.min_score", "0.001");
  const Detector detector = make_perturbed_model(model, settings);
  const Preprocessing& preprocessing = detector.blueprint().preprocessing;
  const int size = preprocessing.image_size;
  const ImageSize padded =
      preprocessing.square || preprocessing.crop > 0 ? ImageSize{size, size} : ImageSize{64, 128};
  Random random(2);
  const Tensor pixels = Tensor::normal(
      {1, padded.height, padded.width, 3 * std::ssize(preprocessing.streams)}, 1, random);
  check_model_export(name, detector,
                     {pixels, {{.size = {padded.width - 6, padded.height - 3}, .scale = 0.5}}});
}

TEST_CASE("every model and preset exports") {
  for (const Family& family : get_families()) {
    for (const std::string& preset : family.presets) {
      SettingTexts settings{{"preset", preset}};
      if (family.name.ends_with("rcnn")) settings.emplace("rpn.test_after_nms", "20");
      if (preset == "paper" && family.name != "yolo")
        settings.emplace("backbone.name", "resnext50");
      check_perturbed_model(family.name + "-" + preset, family.name, settings);
    }
  }
}

TEST_CASE("every setting that changes the post-processing exports") {
  const std::vector<std::pair<std::string, SettingTexts>> variants{
      {"faster-rcnn", {{"roi.method", "corners"}, {"roi.samples", "0"}}},
      {"faster-rcnn", {{"roi.method", "max_pool"}, {"roi.canonical_side", "32"}}},
      {"faster-rcnn", {{"rpn.min_side", "60"}, {"roi.canonical_side", "32"}}},
      {"mask-rcnn", {{"mask.norm", "group"}}},
      {"pointset", {{"shape.matching", "nearest_line"}, {"contour.convolutions", "0"}}},
      {"pointset", {{"shape.masks", "false"}}},
      {"pointset", {{"contour.convolutions", "0"}}},
      {"pointset-pose", {{"anchors.start", "centre"}, {"pose.taps", "centre"}}},
      {"pointset-pose", {{"refine.stages", "0"}, {"detect.candidates", "30"}}}};
  for (const auto& [i, variant] : std::views::enumerate(variants))
    check_perturbed_model(fmt::format("{}-variant-{}", variant.first, i), variant.first,
                          variant.second);
}

TEST_CASE("the trained models of release 0.1.0 export, with dynamic and static input sizes") {
  const Path fixtures = Path(FALCONET_SOURCE) / "tests/fixtures";
  for (const std::string name : {"faster-rcnn", "mask-rcnn", "yolo", "pointset",
                                 "pointset-one-stage", "pointset-pose", "grasp", "grasp-direct"}) {
    const Detector detector = Detector::load(fixtures / "release-0.1.0" / (name + ".safetensors"));
    const Preprocessing& preprocessing = detector.blueprint().preprocessing;
    const Dataset dataset = generate_data(detector.blueprint().labels, 1, 64, 1);
    const Batch batch = make_input(load_scene(dataset.images[0], preprocessing), preprocessing);
    check_model_export("trained-" + name, detector, batch);
    check_model_export(
        "trained-static-" + name, detector, batch,
        ImageSize{static_cast<int>(batch.pixels.size(2)), static_cast<int>(batch.pixels.size(1))});
  }
}

TEST_CASE(
    "feature maps stay channels-first between layers, and initializers keep the weights' names") {
  const graph::Graph graph = trace_model(make_perturbed_model("yolo"));
  const auto transposes_image = [](const graph::GraphNode& node) {
    return node.op_type == "Transpose" &&
           std::get<std::vector<Index>>(node.attributes.at("perm")).size() == 4;
  };
  CHECK(std::ranges::count_if(graph.nodes, transposes_image) == 3);  // One for each level's output.
  CHECK(graph.initializers.at("backbone.conv1.weight").shape() == Shape{4, 3, 7, 7});
}

TEST_CASE("an ONNX file stores class names as escaped JSON") {
  const CliFixture cli;
  Detector({{"model", "yolo"}, {"backbone.width", "0.0625"}}, {{7, "<script>\"é"}}).save(cli / "m");
  const std::string command = "export m --to onnx --out out.onnx --input-size 96x64";
  if (!can_write_onnx()) return cli.check_fails(command, 1, "built without ONNX");
  cli.run_successfully(command);
  CHECK(read_file(cli / "out.onnx").contains(R"([{"id":7,"name":"<script>\"é"}])"));
}

}  // namespace

}  // namespace falconet
