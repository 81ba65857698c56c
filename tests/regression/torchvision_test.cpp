// Compares the `torchvision` preset with torchvision's own results. The weights, pixels and masks
// are generated as in tests/fixtures/generate/record_torchvision.py.
#include "tests/regression/fixtures.h"

namespace falconet::regression {
namespace {

constexpr int kImageSize = 128;

Tensor sample_uniform(std::uint64_t seed, const Tensor& like, double mean, double radius) {
  Random random(seed);
  std::vector<double> values(like.count());
  for (double& value : values) value = mean + radius * random.uniform(-1, 1);
  return Tensor::of(like.shape(), values);
}

/// Seeds each tensor with its 1-based index among the sorted names.
Detector make_seeded_detector(const Json& settings) {
  Detector detector(settings.get<SettingTexts>(), {{1, "first"}, {2, "second"}});
  NamedTensors state = detector.model().state();
  std::uint64_t seed = 0;
  for (auto& [name, tensor] : state) {
    const double fan_in = static_cast<double>(tensor.count()) / static_cast<double>(tensor.size(0));
    const double gain = name.contains("mask") ? 12 : 3;
    if (tensor.rank() > 1) {
      tensor = sample_uniform(++seed, tensor, 0, std::sqrt(gain / fan_in));
    } else if (name.ends_with("weight") || name.ends_with("running_var")) {
      tensor = sample_uniform(++seed, tensor, 1, 0.2);
    } else {
      tensor = sample_uniform(++seed, tensor, 0, 0.1);
    }
  }
  detector.model().load_state(state);
  return detector;
}

/// The lower-left triangle of a box with integer corners.
Mask make_triangle_mask(const Box& box) {
  const int width = static_cast<int>(box.width());
  const int height = static_cast<int>(box.height());
  std::vector<float> values;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) values.push_back(x * height <= y * width ? 1 : 0);
  }
  return {box, {width, height}, values};
}

/// `objects` has, for each image, rows of label, x1, y1, x2, y2.
Batch make_seeded_batch(const Json& objects) {
  const Tensor zeros = Tensor::zeros({std::ssize(objects), kImageSize, kImageSize, 3});
  Batch batch{.pixels = sample_uniform(0, zeros, 0, 1)};
  for (const Json& rows : objects) {
    Sample sample{.size = {kImageSize, kImageSize}};
    for (const Json& row : rows) {
      const auto [label, x1, y1, x2, y2] = row.get<std::array<double, 5>>();
      const Box box{x1, y1, x2, y2};
      sample.objects.push_back(
          {.label = static_cast<int>(label), .box = box, .mask = make_triangle_mask(box)});
    }
    batch.samples.push_back(std::move(sample));
  }
  return batch;
}

TEST_CASE("Faster and Mask R-CNN loss terms match torchvision") {
  const Json fixture = read_fixture("torchvision.json");
  for (const std::string name : {"faster-rcnn", "mask-rcnn"}) {
    const Detector detector = make_seeded_detector(fixture.at(name).at("settings"));
    detector.model().set_training(true);
    Sampling sampling(Random(0));
    const Losses losses = detector.model().loss(make_seeded_batch(fixture.at("objects")), sampling);
    const Json& expected = fixture.at(name).at("losses");
    CHECK(losses.terms.size() == expected.size());
    for (const auto& term : losses.terms) {
      INFO(name, ": ", term.name);
      const double expected_value = expected.at(term.name);
      check_elements({term.value.item()}, {expected_value}, 1e-4 * expected_value);
    }
  }
}

TEST_CASE("Faster and Mask R-CNN detections match torchvision") {
  const Json fixture = read_fixture("torchvision.json");
  for (const std::string name : {"faster-rcnn", "mask-rcnn"}) {
    const Detector detector = make_seeded_detector(fixture.at(name).at("settings"));
    const auto images = detector.model().detect(make_seeded_batch(fixture.at("objects")));
    const Json& rows = fixture.at(name).at("detections");
    size_t index = 0;
    for (size_t image = 0; image < images.size(); ++image) {
      for (const Detection& detection : images[image]) {
        INFO(name, ": detection ", index);
        const Json& expected = rows.at(index++);
        CHECK(image == expected.at("image").get<size_t>());
        CHECK(detection.label == expected.at("label").get<int>());
        check_elements({detection.score}, {expected.at("score").get<double>()}, 1e-4);
        const auto [x1, y1, x2, y2] = detection.box;
        check_elements({x1, y1, x2, y2}, expected.at("box"), 1e-2);
        if (!expected.contains("mask_diagonal")) continue;
        const Mask& mask = detection.mask.value();
        std::vector<double> diagonal;
        for (size_t i = 0; i < mask.values.size(); i += mask.grid.width + 1)
          diagonal.push_back(mask.values[i]);
        check_elements(diagonal, expected.at("mask_diagonal"), 1e-3);
      }
    }
    CHECK(index == rows.size());
  }
}

}  // namespace
}  // namespace falconet::regression
