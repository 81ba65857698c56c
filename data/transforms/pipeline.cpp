// The steps that take a decoded image to a training sample, in order:
//
//   1. Sample parameters: input size, geometry or mosaic, color jitter, mixup, copy-paste.
//   2. Augment: warp each image, and apply the same transform to its labels.
//   3. Normalize each warped row.
//   4. Collate: the rows are written directly into the padded batch tensor.
#include "falconet/data/transforms/pipeline.h"

#include <ranges>

#include "falconet/data/rgbd/streams.h"
#include "falconet/data/transforms/augment/copy_paste.h"
#include "falconet/data/transforms/augment/mixup.h"
#include "falconet/data/transforms/augment/mosaic.h"
#include "falconet/data/transforms/augment/random_affine.h"
#include "falconet/data/transforms/labels/box_transform.h"
#include "falconet/data/transforms/labels/grasp_transform.h"
#include "falconet/data/transforms/labels/keypoint_transform.h"
#include "falconet/data/transforms/labels/mask_transform.h"

namespace falconet {

TransformPipeline::TransformPipeline(const Dataset& dataset, const LoaderOptions& options)
    : dataset_(&dataset),
      preprocessing_(options.preprocessing),
      augmentation_(options.augmentation),
      multi_scale_(dataset, options.preprocessing, options.augmentation),
      // A rotated box is tightened to its mask, even if the model does not train on masks.
      needs_masks_(options.masks || options.augmentation.rotation > 0),
      use_centered_view_(options.preprocessing.crop > 0) {
  const auto add = [&]<class Transform>(Transform transform) {
    transform.restrict_augmentation(augmentation_);
    use_centered_view_ |= transform.needs_centered_view();
    label_transforms_.push_back(std::make_shared<const Transform>(std::move(transform)));
  };
  // One row per kind of ground truth, in order of application. A new task adds its row here.
  add(BoxTransform(dataset, augmentation_.balance));
  if (needs_masks_) add(MaskTransform(options.masks, options.mini_mask_size));
  if (options.poses) add(KeypointTransform(dataset.categories));
  if (dataset.has_grasps()) add(GraspTransform());

  require(!use_centered_view_ || augmentation_.mixup == 0,
          "mixup is {}, but it cannot be used with a center crop", augmentation_.mixup);
  allow_copy_paste_ = options.masks && !use_centered_view_;
}

double TransformPipeline::get_max_scale(ImageSize original_size) const {
  return multi_scale_.get_max_resize_scale(original_size) * augmentation_.get_max_axis_scale();
}

double TransformPipeline::get_max_zoom(ImageSize original_size) const {
  return get_max_scale(original_size) /
         compute_resize_transform(original_size, preprocessing_).scale();
}

// 1. Sample parameters.

std::vector<MixComponents> TransformPipeline::sample_parameters(
    std::span<const Index> image_indices, std::span<const Index> partner_indices, double progress,
    Random random) const {
  const InputSize input_size =
      multi_scale_.sample_input_size(augmentation_.get_size_factor(progress), random.fork(0));
  SamplingContext context{.dataset = *dataset_,
                          .preprocessing = input_size.preprocessing,
                          .canvas_size = input_size.canvas_size,
                          .augmentation = augmentation_.apply_schedule(progress),
                          .partner_indices = partner_indices,
                          .random = random};
  std::vector<MixComponents> samples;
  samples.reserve(image_indices.size());
  for (const Index index : image_indices) samples.push_back(sample_components(index, context));
  return samples;
}

/// A sample is one layer, optionally blended with a second and pasted with instances of a third.
MixComponents TransformPipeline::sample_components(Index image_index,
                                                   SamplingContext& context) const {
  MixComponents components = sample_layer(image_index, context);
  if (context.sample_bernoulli(context.augmentation.mixup)) {
    const double weight = sample_mixup_weight(context.random);
    add_mixup_layer(components, weight, sample_layer(context.sample_partner(), context));
  }
  if (allow_copy_paste_ && context.sample_bernoulli(context.augmentation.copy_paste)) {
    add_copy_paste_layer(components, sample_layer(context.sample_partner(), context));
  }
  return components;
}

/// A layer is one image or a mosaic of four, each with its own geometry and color jitter.
MixComponents TransformPipeline::sample_layer(Index image_index, SamplingContext& context) const {
  MixComponents layer;
  if (context.sample_bernoulli(context.augmentation.mosaic)) {
    layer = sample_mosaic(image_index, context);
  } else {
    layer = {{image_index, sample_geometry(dataset_->images[image_index], context)}};
  }
  for (MixComponent& component : layer) {
    component.color = sample_color_transform(context.augmentation.color, context.random);
  }
  return layer;
}

/// Draws the flip, scale, aspect ratio, rotation and translation of a single image.
ImageTransform TransformPipeline::sample_geometry(const ImageRecord& record,
                                                  SamplingContext& context) const {
  if (use_centered_view_) {
    std::vector<Point> focus_points;
    for (const auto& labels : label_transforms_) {
      focus_points.append_range(labels->get_focus_points(record));
    }
    return sample_centered_view(record.size, focus_points, context);
  }
  if (!context.augmentation.needs_canvas()) return sample_flip(record.size, context);
  return sample_affine_in_tile(record.size, PixelRect::from_size(context.canvas_size), context);
}

// 2. Augment.

void TransformPipeline::apply(const MixComponents& components, const DecodedImages& images,
                              const Tensor& pixels, Sample& sample) const {
  for (const MixComponent& component : components) {
    const DecodedImage& image = *images.at(component.image_index);
    const LabelSource source{dataset_->images[component.image_index], image.masks,
                             component.transform, component.weight};
    if (component.is_paste_source) {
      const Tensor source_pixels = Tensor::zeros(pixels.shape());
      Sample source_sample;
      warp_image(image, component, source_pixels);
      paste_instances(source, transform_labels(source, source_sample), source_pixels, pixels,
                      sample.objects);
    } else {
      warp_image(image, component, pixels);
      for (std::optional<Object>& instance : transform_labels(source, sample)) {
        if (instance) sample.objects.push_back(std::move(*instance));
      }
    }
  }
}

TransformedObjects TransformPipeline::transform_labels(const LabelSource& source,
                                                       Sample& sample) const {
  TransformedObjects instances(source.record.annotations.size());
  for (const auto& labels : label_transforms_) labels->apply(source, instances, sample);
  return instances;
}

// 3. Normalize.

namespace {

/// For each pixel of `rgb`, with ImageNet's mean and std:
///
///   output += weight * (clamp(color(rgb), 0, 255) / 255 - mean) / std
///
/// Output pixels are `output_stride` floats apart.
void jitter_and_normalize(std::span<const float> rgb, const ChannelTransform& color, float weight,
                          float* __restrict output, Index output_stride) {
  const auto [matrix, offset] = color;
  for (std::size_t i = 0; i < rgb.size(); i += 3, output += output_stride) {
    for (int c = 0; c < 3; ++c) {
      const float value =
          matrix[c][0] * rgb[i] + matrix[c][1] * rgb[i + 1] + matrix[c][2] * rgb[i + 2] + offset[c];
      const float clamped = (std::abs(value) - std::abs(value - 255) + 255) / 2;  // Branchless.
      output[c] +=
          (clamped - 255 * Preprocessing::kMean[c]) * (weight / (255 * Preprocessing::kStd[c]));
    }
  }
}

}  // namespace

void warp_image(const DecodedImage& image, const MixComponent& component, const Tensor& pixels) {
  const Index width = pixels.size(2);
  const Index channel_count = pixels.size(3);
  const ImageTransform& transform = component.transform;
  const AffineTransform to_input =
      transform.affine.prepend_inverse(AxisAlignedTransform::from_scale(image.scale));
  float* first_channel = pixels.data<float>();
  for (const auto& [stream, source] : std::views::zip(image.streams, image.stream_images)) {
    const ChannelTransform color = compute_channel_transform(stream, component.color, to_input);
    const RowCallback normalize_row = [&](int x, int y, std::span<const float> row) {
      jitter_and_normalize(row, color, static_cast<float>(component.weight),
                           first_channel + (y * width + x) * channel_count, channel_count);
    };
    resample<3>(source.rgb, source.size, to_input, transform.visible_region, transform.border_mode,
                normalize_row);
    first_channel += 3;
  }
}

// 4. Collate.

Batch allocate_batch(std::span<const ImageTransform> transforms, Index stream_count) {
  Batch batch;
  Index width = 0;
  Index height = 0;
  for (const ImageTransform& transform : transforms) {
    batch.samples.push_back({.size = transform.size,
                             .scale = transform.scale(),
                             .origin = transform.affine.inverse().translation});
    width = std::max(width, round_up(transform.size.width, Preprocessing::kSizeMultiple));
    height = std::max(height, round_up(transform.size.height, Preprocessing::kSizeMultiple));
  }
  batch.pixels = Tensor::zeros({std::ssize(transforms), height, width, 3 * stream_count});
  return batch;
}

}  // namespace falconet
