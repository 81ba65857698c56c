#include "falconet/train/export/model_graph.h"

#include "falconet/data/io/limits.h"
#include "falconet/layers/export/tracer.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"

namespace falconet {
namespace {

constexpr int kSizeMultiple = Preprocessing::kSizeMultiple;

/// The only input size that the graph accepts, or nothing if its size is dynamic.
std::optional<ImageSize> get_static_input_size(const Preprocessing& preprocessing,
                                               std::optional<ImageSize> requested) {
  if (requested) {
    const auto is_valid_size = [](int size) {
      return size > 0 && size % kSizeMultiple == 0 && size <= kMaxInputSize;
    };
    require_setting(is_valid_size(requested->width) && is_valid_size(requested->height),
                    "the input size is {} x {}, but each side must be a multiple of {}, up to {}",
                    requested->width, requested->height, kSizeMultiple, kMaxInputSize);
    return requested;
  }
  if (!preprocessing.square && preprocessing.crop == 0) return std::nullopt;
  const auto size = static_cast<int>(round_up(preprocessing.image_size, kSizeMultiple));
  return ImageSize{size, size};
}

}  // namespace

std::vector<std::pair<std::string, Tensor>> get_export_outputs(Instances instances) {
  if (instances.boxes.defined())
    instances = instances[flatnonzero(min(get_box_sizes(instances.boxes), 1) > 0)];
  std::vector<std::pair<std::string, Tensor>> outputs{
      {"scores", instances.scores},     {"labels", instances.labels},
      {"boxes", instances.boxes},       {"masks", instances.masks},
      {"outlines", instances.polygons}, {"joints", instances.keypoints},
      {"grasps", instances.grasps}};
  std::erase_if(outputs, [](const auto& output) { return !output.second.defined(); });
  return outputs;
}

graph::Graph trace_model(const Detector& detector, std::optional<ImageSize> input_size) {
  // The first example is the smallest input, so it reveals a top-k that can return fewer rows.
  constexpr std::array<ImageSize, 2> kExampleSizes{
      {{kSizeMultiple, kSizeMultiple}, {3 * kSizeMultiple, 2 * kSizeMultiple}}};
  const Preprocessing& preprocessing = detector.blueprint().preprocessing;
  const Index channels = 3 * std::ssize(preprocessing.streams);
  const std::optional<ImageSize> static_size = get_static_input_size(preprocessing, input_size);

  const auto trace_example = [&](graph::Tracer& tracer, int example_index) {
    const auto [width, height] = static_size.value_or(kExampleSizes[example_index]);
    Random random(example_index);
    const Tensor image = tracer.add_input(
        "image", Tensor::normal({1, channels, height, width}, 1, random),
        static_size ? std::vector<graph::Dimension>{1, channels, height, width}
                    : std::vector<graph::Dimension>{1, channels, "height", "width"});
    const Tensor image_info = tracer.add_input(
        "image_info",
        Tensor::of({3},
                   {1.0 * width - example_index, 1.0 * height - example_index, 1.0 + example_index},
                   DType::float64),
        {3});
    const Instances instances =
        detector.model().detect_image({.pixels = permute(image, {0, 2, 3, 1}),
                                       .size = slice(image_info, 0, 0, 2),
                                       .scale = select(image_info, 0, 2)});
    for (const auto& [name, tensor] : get_export_outputs(instances)) {
      std::vector<graph::Dimension> shape{"detections"};
      shape.append_range(tensor.shape().erase(0));
      tracer.add_output(name, tensor, shape);
    }
  };
  return graph::trace_graph(trace_example, detector.model().tensors());
}

}  // namespace falconet
