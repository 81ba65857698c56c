// Inference on one image, for export parity checks and benchmarks.
#include <falconet/falconet.h>

#include "channel.h"
#include "commands.h"
#include "falconet/data/transforms/preprocess.h"
#include "falconet/train/export/model_graph.h"

namespace falconet::driver {
namespace {

Batch load_input(const Detector& detector, const Path& image) {
  const Preprocessing& preprocessing = detector.blueprint().preprocessing;
  return make_input(load_scene(make_image_record(image, {}), preprocessing), preprocessing);
}

/// The inputs and the expected outputs of the ONNX export, by their ONNX names.
NamedTensors get_onnx_tensors(const Detector& detector, const Batch& batch) {
  const NoGrad no_grad;
  const Sample& sample = batch.samples.front();
  NamedTensors tensors{{"image", permute(batch.pixels, {0, 3, 1, 2}).contiguous()},
                       {"image_info", Tensor::of({3}, {1.0 * sample.size.width,
                                                       1.0 * sample.size.height, sample.scale})}};
  tensors.insert_range(
      get_export_outputs(detector.model().detect_image(get_image_input(batch, 0))));
  return tensors;
}

}  // namespace

/// export_reference MODEL_FILE OUTPUT_DIRECTORY IMAGE...: writes get_onnx_tensors() for each image
/// to a file named by the image's index. The file "empty" has the first image with a size of 0 x 0.
void write_export_reference(const Arguments& arguments) {
  const Detector detector = Detector::load(arguments.at(0));
  const Path output_directory = arguments.at(1);
  for (size_t i = 0; i + 2 < arguments.size(); ++i) {
    Batch batch = load_input(detector, arguments[i + 2]);
    write_safetensors(output_directory / std::to_string(i), {get_onnx_tensors(detector, batch)});
    batch.samples.front().size = {};
    if (i == 0) write_safetensors(output_directory / "empty", {get_onnx_tensors(detector, batch)});
  }
}

/// detect MODEL_FILE IMAGE: sends get_onnx_tensors(), then benchmarks detect() on the preprocessed
/// image.
void benchmark_detect(const Arguments& arguments) {
  const Detector detector = Detector::load(arguments.at(0));
  const Batch batch = load_input(detector, arguments.at(1));
  send_tensors(get_onnx_tensors(detector, batch));
  run_interleaved([&] { detector.model().detect(batch); });
}

/// paper_grasp_detect: benchmarks detect() of the grasp model's `paper` preset on random pixels.
void benchmark_paper_grasp_detect(const Arguments& /*arguments*/) {
  const Detector detector({{"model", "grasp"}, {"preset", "paper"}}, {make_grasp_category()});
  Random random(0);
  const Batch batch{Tensor::normal({1, 320, 320, 9}, 1, random), {Sample{.size = {320, 320}}}};
  run_interleaved([&] { detector.model().detect(batch); });
}

}  // namespace falconet::driver
