// The transform pipeline: from decoded images to augmented, normalized samples with their labels.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "falconet/data/loader/loader_options.h"
#include "falconet/data/transforms/augment/multi_scale.h"
#include "falconet/data/transforms/augment/sampling_context.h"
#include "falconet/data/transforms/decoded_image.h"
#include "falconet/data/transforms/labels/label_transform.h"

namespace falconet {

/// Decoded images by dataset index.
using DecodedImages = std::map<Index, std::shared_ptr<const DecodedImage>>;

/// Runs in two phases. sample_parameters() makes all random draws in sequence and needs no pixels.
/// apply() is deterministic, so it runs in parallel and resamples each image only once.
class TransformPipeline {
 public:
  /// `dataset` must outlive the pipeline. Throws if an augmentation does not support its labels.
  TransformPipeline(const Dataset& dataset, const LoaderOptions& options);

  /// The largest number of input pixels per original pixel that a transform can request.
  double get_max_scale(ImageSize original_size) const;

  /// get_max_scale() as a multiple of the scale of inference.
  double get_max_zoom(ImageSize original_size) const;

  /// Whether apply() reads DecodedImage::masks.
  bool needs_masks() const { return needs_masks_; }

  /// Draws the components of one sample for each of `image_indices`. Mosaic, mixup and copy-paste
  /// draw their other images from `partner_indices`. `progress` of the run is in [0, 1].
  std::vector<MixComponents> sample_parameters(std::span<const Index> image_indices,
                                               std::span<const Index> partner_indices,
                                               double progress, Random random) const;

  /// Adds the pixels of one sample to `pixels`, [1, H, W, C], and appends its labels to `sample`.
  void apply(const MixComponents& components, const DecodedImages& images, const Tensor& pixels,
             Sample& sample) const;

 private:
  MixComponents sample_components(Index image_index, SamplingContext& context) const;
  MixComponents sample_layer(Index image_index, SamplingContext& context) const;
  ImageTransform sample_geometry(const ImageRecord& record, SamplingContext& context) const;
  TransformedObjects transform_labels(const LabelSource& source, Sample& sample) const;

  const Dataset* dataset_;
  Preprocessing preprocessing_;
  Augmentation augmentation_;
  MultiScaleSampler multi_scale_;
  std::vector<std::shared_ptr<const LabelTransform>> label_transforms_;
  bool needs_masks_;
  bool use_centered_view_;
  bool allow_copy_paste_;
};

/// Warps `image`, jitters its color and normalizes it as `component` specifies, and adds the result
/// times component.weight to `pixels`, a contiguous [1, H, W, 3 x streams] tensor.
void warp_image(const DecodedImage& image, const MixComponent& component, const Tensor& pixels);

/// A batch with one sample per transform, no labels, and zero pixels. The height and width are the
/// largest of the samples, padded to a multiple of Preprocessing::kSizeMultiple.
Batch allocate_batch(std::span<const ImageTransform> transforms, Index stream_count = 1);

}  // namespace falconet
