#include "falconet/models/model.h"

#include "falconet/layers/ops.h"

namespace falconet {

Tensor Losses::total() const {
  Tensor sum;
  for (const Term& term : terms) sum = sum.defined() ? sum + term.value : term.value;
  return sum;
}

Instances Model::detect_image(const ImageInput& /*input*/) const {
  fail("the model does not override Model::detect_image(), which inference and ONNX export call");
}

std::vector<std::vector<Detection>> Model::detect(const Batch& batch) const {
  const NoGrad no_grad;
  std::vector<std::vector<Detection>> detections(batch.samples.size());
  for (Index i = 0; i < std::ssize(detections); ++i)
    detections[i] = to_detections(detect_image(get_image_input(batch, i)));
  return detections;
}

void bind(Settings& settings, Preprocessing& preprocessing) {
  settings.bind("input.size", preprocessing.image_size, {32, 4096},
                "Image size: the length in pixels to which one side is resized");
  settings.bind("input.fit", preprocessing.fit, {"longer", "shorter"},
                "The side that is resized to input.size");
  settings.bind("input.max_aspect", preprocessing.max_aspect, {1, 10},
                "With input.fit=shorter, the maximum longer side as a multiple of input.size");
  settings.bind("input.square", preprocessing.square, "Pad images to a square");
  DecodeOptions& decoding = preprocessing.decoding;
  settings.bind("input.reduce_jpeg", decoding.reduce_jpeg,
                "Decode a JPEG at 1/2, 1/4 or 1/8 scale if it is much larger than the input");
  settings.bind("input.stretch_16_bit", decoding.stretch_16_bit,
                "Map the value range of each 16-bit image to 0-255; if false, keep the high byte");
  settings.bind("input.blend_alpha", decoding.blend_alpha,
                "Composite transparent pixels over white; if false, discard alpha");
}

}  // namespace falconet
