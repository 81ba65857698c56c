// Small images, depth maps and masks for the tests of data/ and of the metrics.
#pragma once

#include "falconet/data/datasets/dataset.h"
#include "tests/support/common.h"

namespace falconet::testing {

inline Image make_gray_image(ImageSize size, std::uint8_t gray = 128) {
  return {size, std::vector<std::uint8_t>(Index{3} * size.width * size.height, gray)};
}

inline Image make_noise_image(ImageSize size, std::uint64_t seed = 0) {
  Random random(seed);
  Image image = make_gray_image(size);
  for (std::uint8_t& value : image.rgb) value = random.below(256);
  return image;
}

/// Pixel (x, y) has the depth get_depth(x, y).
template <class Function>
DepthMap make_depth_map(ImageSize size, const Function& get_depth) {
  DepthMap depth{size};
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) depth.values.push_back(get_depth(x, y));
  }
  return depth;
}

inline DepthMap make_constant_depth(ImageSize size, float value = 1) {
  return make_depth_map(size, [&](int, int) { return value; });
}

inline void check_near(const Grasp& actual, const Grasp& expected, double tolerance = 1e-9) {
  CAPTURE(fmt::format("{} {} {} {} {}", actual.x, actual.y, actual.w, actual.h, actual.angle));
  CHECK(std::max({std::abs(actual.x - expected.x), std::abs(actual.y - expected.y),
                  std::abs(actual.w - expected.w), std::abs(actual.h - expected.h),
                  compute_angle_difference(actual, expected)}) <= tolerance);
}

/// Creates the parent directories too.
inline void write_gray_image(const Path& path, ImageSize size = {100, 100},
                             std::uint8_t gray = 128) {
  create_folder(path.parent_path());
  write_image(path, make_gray_image(size, gray));
}

/// One string per row, with '#' for foreground and '.' for background.
inline std::vector<std::string> format_mask_rows(const Rle& mask) {
  std::vector<std::string> rows(mask.size.height, std::string(mask.size.width, '.'));
  Index pixel = 0;
  for (std::size_t run = 0; run < mask.runs.size(); ++run) {
    for (std::uint32_t i = 0; i < mask.runs[run]; ++i, ++pixel) {
      if (run % 2 == 1) rows.at(pixel % mask.size.height).at(pixel / mask.size.height) = '#';
    }
  }
  return rows;
}

/// An annotation whose mask fills `box`.
inline Annotation make_filled_box(const Box& box, ImageSize image_size, int label = 0) {
  return {
      .label = label, .box = box, .area = box.area(), .segmentation = rasterize(box, image_size)};
}

/// One channel of a pixel of the batch's first image, denormalized to [0, 255].
inline double get_pixel_value(const Batch& batch, Point point, int channel) {
  const Index pixel = static_cast<int>(point.y) * batch.pixels.size(2) + static_cast<int>(point.x);
  const float value = batch.pixels.data<float>()[pixel * batch.pixels.size(3) + channel];
  return 255 * (value * Preprocessing::kStd[channel % 3] + Preprocessing::kMean[channel % 3]);
}

/// Returns `bytes` with one byte deleted, or replaced by one or two copies of a byte of `alphabet`.
inline std::string mutate_bytes(std::string bytes, std::string_view alphabet, Random& random) {
  const Index offset = random.below(std::ssize(bytes));
  const char replacement = alphabet[random.below(std::ssize(alphabet))];
  return bytes.replace(offset, 1, random.below(3), replacement);
}

}  // namespace falconet::testing
