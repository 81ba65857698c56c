#include "falconet/train/tools/layer_summary.h"

#include "falconet/layers/ops/image/flop_counter.h"

namespace falconet {

std::vector<LayerSummary> summarise_layers(const Detector& detector) {
  const Preprocessing& preprocessing = detector.blueprint().preprocessing;
  const int size = preprocessing.image_size;
  const Index padded = round_up(size, Preprocessing::kSizeMultiple);
  Random random(0);
  const Batch noise{
      Tensor::normal({1, padded, padded, 3 * std::ssize(preprocessing.streams)}, 1, random),
      {Sample{.size = {size, size}}}};
  FlopCounter counter;
  detector.model().detect(noise);

  std::vector<LayerSummary> layers;
  for (const auto& [name, tensor] : detector.model().tensors()) {
    const std::string layer = name.substr(0, name.rfind('.'));
    if (name.ends_with(".bias") && !layers.empty() && layers.back().name == layer) {
      layers.back().parameters += tensor.count();
    } else if (const bool is_weight = name.ends_with(".weight");
               is_weight || tensor.requires_grad()) {
      layers.push_back(
          {is_weight ? layer : name, tensor.shape(), tensor.count(), counter.get_flops(tensor)});
    }
  }
  return layers;
}

}  // namespace falconet
