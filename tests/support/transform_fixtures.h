// Small datasets and accessors for the tests of the loader and the transform pipeline.
#pragma once

#include "falconet/data/loader/loader.h"
#include "tests/support/data_fixtures.h"

namespace falconet::testing {

inline constexpr Augmentation kScaleAndShiftAugmentation{
    .min_scale = 0.5, .max_scale = 2, .stretch = 0.3, .shift = 0.2, .vertical_flip = 0.5};
inline constexpr Augmentation kRotationAugmentation{
    .min_scale = 0.8, .max_scale = 1.3, .shift = 0.2, .vertical_flip = 0.5, .rotation = 180};

inline ImageRecord make_in_memory_record(const Image& image,
                                         std::vector<Annotation> annotations = {}) {
  return {.size = image.size,
          .annotations = std::move(annotations),
          .pixels = std::make_shared<const Image>(image)};
}

/// A black image with one white instance in the shape of `mask`.
inline ImageRecord make_white_instance_record(const Rle& mask) {
  Image image = make_gray_image(mask.size, 0);
  for_each_column_run(mask, [&](int x, int y1, int y2) {
    for (Index y = y1; y < y2; ++y) std::fill_n(&image.rgb[3 * (y * mask.size.width + x)], 3, 255);
  });
  return make_in_memory_record(image, {{.box = get_bounding_box(mask), .segmentation = mask}});
}

/// Image i has the uniform gray level 10 * i, and one instance of label i that fills it.
inline Dataset make_gray_dataset(int image_count, ImageSize size) {
  Dataset dataset;
  for (int i = 0; i < image_count; ++i) {
    dataset.images.push_back(
        make_in_memory_record(make_gray_image(size, 10 * i),
                              {make_filled_box(PixelRect::from_size(size).box(), size, i)}));
  }
  return dataset;
}

inline Dataset make_rgbd_dataset(const Image& image, const DepthMap& depth,
                                 std::vector<Grasp> grasps) {
  ImageRecord record = make_in_memory_record(image);
  record.grasps = std::move(grasps);
  record.depth = std::make_shared<const DepthMap>(depth);
  return {.images = {record}};
}

/// The depth of a table at 1000, with a block at 900 and a step at 975 in rows [20, 30).
inline float get_table_depth(int x, int y) { return y < 20 || y >= 30 ? 1000 : x < 20 ? 900 : 975; }

inline std::array<int, 3> get_rgb_pixel(const Image& image, int x, int y) {
  const std::uint8_t* rgb = &image.rgb[3 * (y * image.size.width + x)];
  return {rgb[0], rgb[1], rgb[2]};
}

/// The denormalized red channel of the first sample at (x, y), in [0, 1].
inline double get_red_value(const Batch& batch, Index x, Index y) {
  return batch.pixels.data<float>()[3 * (y * batch.pixels.size(2) + x)] * 0.229 + 0.485;
}

inline bool have_equal_pixels(const Batch& a, const Batch& b) {
  const float* values = a.pixels.data<float>();
  return a.pixels.shape() == b.pixels.shape() &&
         std::equal(values, values + a.pixels.count(), b.pixels.data<float>());
}

/// Applies `label_transforms` in order to the annotations of `record`, with its masks decoded.
inline TransformedObjects apply_label_transforms(
    const ImageRecord& record, const ImageTransform& transform,
    const std::derived_from<LabelTransform> auto&... label_transforms) {
  const auto masks = decode_masks(record, 1);
  TransformedObjects instances(record.annotations.size());
  Sample sample;
  (label_transforms.apply({record, masks, transform}, instances, sample), ...);
  return instances;
}

}  // namespace falconet::testing
