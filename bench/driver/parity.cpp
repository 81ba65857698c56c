// Falconet's results for the parity scripts. Inputs and outputs are safetensors files.
#include <falconet/falconet.h>

#include "commands.h"
#include "falconet/models/pointset/offsets.h"
#include "falconet/models/pointset/retina.h"
#include "falconet/models/yolo/loss.h"
#include "tables.h"

namespace falconet::driver {
namespace {

/// Adds the pixels, the objects as rows of batch index, label and box, and their input-size masks.
void add_ground_truth(const Batch& batch, NamedTensors& outputs) {
  const Index height = batch.pixels.size(1);
  const Index width = batch.pixels.size(2);
  std::vector<double> objects;
  std::vector<Tensor> masks{Tensor::zeros({0, height, width})};
  for (size_t image = 0; image < batch.samples.size(); ++image) {
    for (const Object& object : batch.samples[image].objects) {
      append_box_row(objects, {1.0 * image, 1.0 * object.label}, object.box);
      if (!object.mask) continue;
      const auto& [frame, grid, values] = *object.mask;
      const Shape shape{grid.height, grid.width};
      masks.push_back(Tensor::zeros({1, height, width}));
      masks.back()
          .view(shape, {width, 1}, std::lround(frame.y1 * width + frame.x1))
          .copy_from(Tensor::of(shape, {values.begin(), values.end()}));
    }
  }
  outputs["pixels"] = batch.pixels;
  outputs["gt_objects"] = make_table(objects, 6);
  outputs["gt_masks"] = concatenate(masks, 0);
}

/// Adds the detections as rows of batch index, label, score and box, and their mask probabilities.
void add_detections(const Model& model, const Batch& batch, NamedTensors& outputs) {
  std::vector<double> rows;
  std::vector<double> masks;
  double image = 0;
  for (const std::vector<Detection>& detections : model.detect(batch)) {
    for (const Detection& detection : detections) {
      append_box_row(rows, {image, 1.0 * detection.label, detection.score}, detection.box);
      if (detection.mask) masks.append_range(detection.mask->values);
    }
    ++image;
  }
  outputs["detections"] = make_table(rows, 7);
  outputs["pred_masks"] = make_table(masks, 1);
}

}  // namespace

/// rcnn MODEL_FILE DATA BATCH_SIZE OUTPUT: writes one batch's detections, targets, and losses and
/// gradients in float32 and float64.
void write_rcnn_results(const Arguments& arguments) {
  const Dataset data = read_evaluation_set(arguments.at(1), {});
  const Detector detector = Detector::load(arguments.at(0));
  const Batch batch = Loader(data, {.preprocessing = detector.blueprint().preprocessing,
                                    .batch_size = std::stoi(arguments.at(2)),
                                    .masks = detector.blueprint().labels == Task::masks})
                          .batch(0);
  Model& model = detector.model();
  TensorFile outputs;
  add_ground_truth(batch, outputs.tensors);
  add_detections(model, batch, outputs.tensors);
  model.set_training(true);
  Sampling sampling(Random(0));
  for (const DType dtype : {DType::float32, DType::float64}) {
    model.convert_to(dtype);
    sampling.rewind();
    const Losses losses = model.loss(batch, sampling);
    losses.total().backward();
    for (const auto& [name, value] : losses.terms)
      outputs.tensors[fmt::format("{}/loss/{}", get_name(dtype), name)] = value;
    for (const auto& [name, value] : losses.targets) outputs.tensors["targets/" + name] = value;
    for (const auto& [name, value] : model.gradients())
      outputs.tensors[fmt::format("{}/gradient/{}", get_name(dtype), name)] = value;
  }
  write_safetensors(arguments.at(3), outputs);
}

/// features WEIGHTS INPUT OUTPUT: writes each ResNet stage's output for the "pixels" of INPUT.
/// WEIGHTS is a file or a Hugging Face name.
void write_backbone_features(const Arguments& arguments) {
  const std::string& source = arguments.at(0);
  const NamedTensors weights =
      read_safetensors(is_hub_name(source) ? fetch_weights(source, {}) : Path(source)).tensors;
  Random random(0);
  ResNet resnet({.name = identify_backbone(weights).value()}, 5, random);
  require(resnet.load_matching_weights(weights).empty(),
          "{}: some weights are missing or have the wrong shape", source);
  resnet.set_training(false);
  const NoGrad no_grad;
  TensorFile outputs;
  for (const Tensor& stage : resnet(read_safetensors(arguments.at(1)).tensors.at("pixels"))) {
    outputs.tensors.emplace(std::to_string(outputs.tensors.size()), stage);
  }
  write_safetensors(arguments.at(2), outputs);
}

/// yolo_loss IMAGE_SIZE INPUT OUTPUT: writes the paper's loss terms and their gradient, for the
/// head's "outputs" and for "objects", which are rows of batch index, label, weight and box.
void write_yolo_loss(const Arguments& arguments) {
  const int image_size = std::stoi(arguments.at(0));
  const NamedTensors inputs = read_safetensors(arguments.at(1)).tensors;
  const Tensor logits = inputs.at("outputs").to(DType::float64).with_grad();
  Batch batch{.samples = std::vector<Sample>(logits.size(0), {.size = {image_size, image_size}})};
  const std::vector<double> rows = inputs.at("objects").values();
  for (const auto [image, label, weight, x1, y1, x2, y2] : view_rows<7>(rows)) {
    batch.samples.at(std::lround(image))
        .objects.push_back(
            {.label = static_cast<int>(label), .box = {x1, y1, x2, y2}, .weight = weight});
  }
  Sampling sampling(Random(0));
  const SlotGrid grid({{image_size / 8, 8}, {image_size / 16, 16}, {image_size / 32, 32}}, 3);
  const Losses losses = compute_yolo_loss({grid, logits}, batch, {}, sampling);
  losses.total().backward();
  TensorFile outputs{{{"gradient", logits.grad()}}};
  for (const auto& [name, value] : losses.terms) outputs.tensors[name] = value;
  write_safetensors(arguments.at(2), outputs);
}

/// pointset_loss INPUT OUTPUT: writes the classification loss of "logits" and "labels" (-1 is
/// background, -2 is ignored), and the loss of "offsets" for "points", which are rows of source x,
/// y, target x, y, normalizer x, y and a validity flag.
void write_pointset_loss(const Arguments& arguments) {
  const NamedTensors inputs = read_safetensors(arguments.at(0)).tensors;
  ClassTargets classes(inputs.at("logits").size(1));
  for (const double label : inputs.at("labels").values()) {
    const auto unmatched = label == -1 ? Match::Kind::negative : Match::Kind::ignored;
    classes.add({label >= 0 ? Match::Kind::positive : unmatched},
                std::array{Object{static_cast<int>(label)}});
  }
  OffsetTargets points;
  const std::vector<double> rows = inputs.at("points").values();
  for (const auto [x, y, target_x, target_y, scale_x, scale_y, is_valid] : view_rows<7>(rows)) {
    points.add({x, y}, is_valid != 0 ? std::optional(Point{target_x, target_y}) : std::nullopt,
               {scale_x, scale_y});
  }
  NamedTensors targets;
  const Tensor class_loss =
      classes.compute_loss(inputs.at("logits").to(DType::float64), "class", targets);
  const Tensor offset_loss =
      points.compute_loss(inputs.at("offsets").to(DType::float64), "point", targets);
  write_safetensors(arguments.at(1), {{{"class", class_loss}, {"offsets", offset_loss}}});
}

}  // namespace falconet::driver
