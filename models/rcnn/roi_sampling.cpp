#include "falconet/models/rcnn/roi_sampling.h"

#include "falconet/core/structures/tensor_conversion.h"

namespace falconet {

void RoiHeadsOptions::bind(Settings& settings) {
  settings.bind("regions.positive_iou", matcher.positive_iou, {0, 1},
                "Minimum IoU of a positive RoI");
  settings.bind("regions.negative_iou", matcher.negative_iou, {0, 1},
                "RoIs below this IoU are negative");
  settings.bind("regions.samples", sampler.count, {1, 1e4}, "RoIs sampled per image for the loss");
  settings.bind("regions.positive_fraction", sampler.positive_fraction, {0.01, 1},
                "Maximum fraction of positives among the sampled RoIs");
  settings.bind(
      "regions.keep_ratio", sampler.keep_ratio,
      "Keep regions.positive_fraction by sampling fewer negatives when positives are few");
  settings.bind("roi.method", method, {"half_pixel", "unaligned", "corners", "max_pool"},
                "RoI pooling method");
  settings.bind("roi.samples", sampling_ratio, {0, 16},
                "RoIAlign's sampling ratio per bin side; 0 for one sample per cell");
  settings.bind("roi.canonical_side", levels.canonical_size, {8, 4096},
                "RoI size that maps to pyramid level 4");
  settings.bind("roi.level_rounding", levels.rounding, {"nearest", "down"},
                "Rounding of an RoI's pyramid level");
}

SampledRois label_and_sample_proposals(std::span<const Proposals> proposals, const Batch& batch,
                                       const RoiHeadsOptions& options, Random& random) {
  SampledRois sampled;
  std::vector<Roi> negatives;
  for (Index image = 0; image < std::ssize(proposals); ++image) {
    const std::vector<Object>& ground_truth = batch.samples[image].objects;
    // Appending the ground-truth boxes provides positives while the RPN is still untrained.
    std::vector<Box> boxes = to_boxes(proposals[image].boxes);
    for (const Object& object : ground_truth) {
      if (!object.crowd) boxes.push_back(object.box);
    }
    const std::vector<Match> matches = match(boxes, ground_truth, options.matcher);
    const SampledIndices indices = sample(matches, options.sampler, random);
    for (const Index i : indices.positives) {
      sampled.rois.push_back({image, boxes[i]});
      sampled.ground_truth.push_back(&ground_truth[matches[i].object]);
    }
    for (const Index i : indices.negatives) negatives.push_back({image, boxes[i]});
  }
  sampled.rois.append_range(negatives);
  return sampled;
}

}  // namespace falconet
