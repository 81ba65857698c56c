#include <ranges>
#include <set>

#include "falconet/core/runtime/parallel.h"
#include "falconet/core/tensor/storage.h"
#include "falconet/data/loader/loader.h"
#include "falconet/data/synthetic/grasp_scenes.h"
#include "falconet/data/synthetic/shapes.h"
#include "tests/support/transform_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

/// The pixels of `batch`, followed by the fields and mask values of its objects.
std::vector<double> flatten_batch(const Batch& batch) {
  std::vector<double> values = batch.pixels.values();
  for (const Sample& sample : batch.samples) {
    for (const auto& [label, box, crowd, mask, pose, area, weight] : sample.objects) {
      values.insert(values.end(),
                    {1.0 * label, box.x1, box.y1, box.x2, box.y2, 1.0 * crowd, area, weight});
      if (mask) values.append_range(mask->values);
    }
  }
  return values;
}

TEST_CASE("the loader fills every batch and samples each image once per epoch") {
  const Dataset dataset = generate_shapes(9, 16, 0);
  const Loader loader(dataset, {.batch_size = 4});
  std::vector<Index> indices;
  for (Index step = 0; step < 9; ++step) {
    for (const Index index : loader.get_image_indices(step)) indices.push_back(index);
  }
  REQUIRE(indices.size() == 36);
  for (auto epoch = indices.begin(); epoch != indices.end(); epoch += 9) {
    CHECK(std::set(epoch, epoch + 9).size() == 9);
  }
  CHECK_FALSE(std::equal(indices.begin(), indices.begin() + 9, indices.begin() + 9));
  CHECK(Loader(dataset, {.batch_size = 20}).get_image_indices(3).size() == 20);
  CHECK_ERROR(Loader(dataset, {.batch_size = 0}), "batch_size is 0");
  CHECK_ERROR(Loader(dataset, {.augmentation = {.min_scale = 2}}), "max_scale is 1");
  CHECK_ERROR(Loader(dataset, {.augmentation = {.shift = NAN}}), "shift is nan");
}

TEST_CASE("a batch is bit-identical for any thread count, cache size and step order") {
  const Dataset dataset = generate_shapes(6, 100, 5);
  LoaderOptions options{{.image_size = 32}, kScaleAndShiftAugmentation, 4, true, 0, 50'000, 9};
  options.augmentation.color = 1;
  options.augmentation.mosaic = options.augmentation.mixup = 0.5;
  options.augmentation.rotation = 20;
  Loader cached_loader(dataset, options);
  for (Index step = 0; step < 8; ++step) cached_loader.batch(step);
  CHECK(cached_loader.cached_bytes() > 0);
  CHECK(cached_loader.cached_bytes() <= 50'000);
  const std::vector<double> expected = flatten_batch(cached_loader.batch(5));

  options.cache_bytes = 0;
  set_thread_count(1);
  const Batch uncached_batch = Loader(dataset, options).batch(5);
  set_thread_count(0);
  CHECK(flatten_batch(uncached_batch) == expected);
  options.seed = 10;
  CHECK(flatten_batch(Loader(dataset, options).batch(5)) != expected);
}

TEST_CASE("a batch is padded to its largest image, or to the typical size with a canvas") {
  Dataset dataset{.images = std::vector(3, make_in_memory_record(make_gray_image({100, 30})))};
  dataset.images.push_back(make_in_memory_record(make_gray_image({30, 100})));
  CHECK(Loader(dataset, {{.image_size = 100}, {}, 4}).batch(0).pixels.shape() ==
        Shape{4, 128, 128, 3});
  CHECK(Loader(dataset, {{.image_size = 100}, kScaleAndShiftAugmentation, 4})
            .batch(0)
            .pixels.shape() == Shape{4, 32, 128, 3});
}

TEST_CASE("mosaic and mixup add no decoding when the dataset exceeds the cache") {
  const Dataset dataset = make_gray_dataset(400, {8, 8});
  const LoaderOptions options{{.image_size = 8}, {.mosaic = 1, .mixup = 1}, 4};
  Loader large_cache(dataset, options);
  for (Index step = 0; step < 100; ++step) large_cache.batch(step);

  LoaderOptions small_options = options;
  small_options.cache_bytes = large_cache.cached_bytes() / 2;
  Loader small_cache(dataset, small_options);
  for (Index step = 0; step < 100; ++step) small_cache.batch(step);
  CHECK(small_cache.cache_miss_count() == 400);
  for (Index step = 100; step < 200; ++step) small_cache.batch(step);
  CHECK(small_cache.cache_miss_count() <
        400 + 300);  // At least a quarter of the second epoch hits the cache.
  CHECK(small_cache.cached_bytes() == small_options.cache_bytes);
}

TEST_CASE("the loader's memory usage stays constant over thousands of multi-scale steps") {
  const Dataset dataset = make_gray_dataset(3, {24, 16});
  Loader loader(dataset, {{.image_size = 64}, {.size_jitter = 0.5}, 1});
  const auto get_memory_after = [&](Index step_count) {
    for (Index step = 0; step < step_count; ++step) loader.batch(step);
    return std::array{loader.cached_bytes(), get_pool_usage().in_use, get_pool_usage().reserved};
  };
  const std::array initial_usage = get_memory_after(20);
  CHECK(get_memory_after(2000) == initial_usage);
}

TEST_CASE("unreadable images are replaced, with batches that do not depend on earlier steps") {
  const TemporaryDirectory directory;
  Dataset dataset = generate_shapes(8, 32, 0);
  const auto corrupt_image = [&](Index index) {
    dataset.images[index].pixels = nullptr;
    dataset.images[index].path = directory.write(fmt::format("{}.png", index), "not an image");
  };
  corrupt_image(2);
  corrupt_image(3);
  const LoaderOptions options{{.image_size = 32}, {.mosaic = 0.5, .mixup = 0.5}, 2};
  Loader loader(dataset, options);
  for (Index step = 0; step < 8; ++step) {
    const Batch batch = loader.batch(step);
    CHECK(batch.samples.size() == 2);
    CHECK((flatten_batch(batch) == flatten_batch(Loader(dataset, options).batch(step))));
  }
  CHECK(std::ranges::equal(std::views::keys(loader.skipped_images()), std::array{2, 3}));

  for (const Index index : {4, 5, 6}) corrupt_image(index);
  CHECK_ERROR(Loader(dataset, options).preload(std::vector<Index>{2, 3, 4, 5, 6}),
              "more than half of the training images are unreadable");
}

TEST_CASE("the loader rejects options that the dataset does not support") {
  const Dataset shapes = generate_shapes(1, 32, 0);
  const Dataset scenes = generate_grasp_scenes(1, 32, 0);
  CHECK_ERROR(Loader(scenes, {.augmentation = {.mixup = 0.5}}), "cannot be used with grasps");
  CHECK_ERROR(Loader(shapes, {.preprocessing = {.streams = {Stream::normals}}}), "need depth");
  CHECK_ERROR(Loader(shapes, {{.crop = 0.5}, {.mixup = 0.5}}), "cannot be used with a center crop");
}

}  // namespace
}  // namespace falconet
