#include "falconet/data/visualization/show.h"

#include <mdspan>

#include "falconet/data/io/limits.h"
#include "falconet/data/visualization/draw.h"

namespace falconet {
namespace {

constexpr Index kMaxSampleCount = 1'000'000;

/// Converts one sample of `batch` back to 8-bit RGB, with its input streams side by side.
Image denormalize_sample(const Batch& batch, Index batch_index) {
  const auto [width, height] = batch.samples[batch_index].size;
  const Tensor& tensor = batch.pixels;
  const int stream_count = static_cast<int>(tensor.size(3) / 3);
  const std::mdspan pixels(tensor.data<float>(), tensor.size(0), tensor.size(1), tensor.size(2),
                           stream_count, 3);
  Image image{{width * stream_count, height}, {}};
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < image.size.width; ++x) {
      for (int channel = 0; channel < 3; ++channel) {
        const float normalized = pixels[batch_index, y, x % width, x / width, channel];
        const float value =
            normalized * Preprocessing::kStd[channel] + Preprocessing::kMean[channel];
        image.rgb.push_back(static_cast<std::uint8_t>(255 * std::clamp(value, 0.0F, 1.0F) + 0.5F));
      }
    }
  }
  return image;
}

}  // namespace

void show_samples(const Dataset& dataset, const LoaderOptions& options, Index sample_count,
                  const Path& output_directory) {
  require_in_range("the number of samples", sample_count, 1, kMaxSampleCount);
  Loader loader(dataset, options);
  create_folder(output_directory);
  for (Index step = 0, written_count = 0; written_count < sample_count; ++step) {
    const Batch batch = loader.batch(step);
    const std::vector<Index> image_indices = loader.get_image_indices(step);
    for (Index i = 0; i < options.batch_size && written_count < sample_count; ++i) {
      const Path source_name = dataset.images[image_indices[i]].file_name;
      const std::string file_name =
          fmt::format("{:03}-{:.50}.sample.jpg", ++written_count, source_name.stem().string());
      write_image(
          output_directory / file_name,
          draw_ground_truth(denormalize_sample(batch, i), batch.samples[i], dataset.categories));
    }
  }
}

}  // namespace falconet
