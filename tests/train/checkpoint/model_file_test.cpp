#include <future>

#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("a model file reproduces the predictions, and a corrupt one is rejected") {
  const TemporaryDirectory directory;
  const Detector original(Plan(make_small_settings({})).model, {{7, "<b>\"é"}, {90, "dog"}}, 5);
  original.save(directory / "model");
  const Detector loaded = Detector::load(directory / "model");
  CHECK(loaded.categories() == original.categories());
  const Image image = load_image(generate_shapes(1, 80, 1).images[0]);
  const auto expected = original.predict(image);
  const auto actual = loaded.predict(image);
  REQUIRE(actual.size() == expected.size());
  CHECK(actual.at(0).box == expected[0].box);
  CHECK(actual.at(0).mask == expected[0].mask);

  const auto load_changed = [&](const std::function<void(TensorFile&)>& change) {
    TensorFile file = read_safetensors(directory / "model");
    change(file);
    write_safetensors(directory / "bad", file);
    return get_error_message([&] { Detector::load(directory / "bad"); });
  };
  const std::string bias = "rpn.head.cls_logits.bias";
  CHECK(load_changed([](auto& f) { f.metadata.clear(); }).contains("bad: not a Falconet model"));
  CHECK(load_changed([](auto& f) {
          f.metadata["falconet_format_version"] = "3";
        }).contains("use a newer Falconet"));
  CHECK(load_changed([](auto& f) {
          f.metadata["categories"] = "[1";
        }).contains("bad: malformed metadata"));
  CHECK(load_changed([&](auto& f) { f.tensors.erase(bias); }).contains(bias + " is missing"));
  CHECK(load_changed([&](auto& f) {
          f.tensors[bias] = f.tensors[bias] * NAN;
        }).contains(bias + " is not finite"));
}

TEST_CASE("concurrent predict calls on one detector match sequential calls") {
  for (const Family& family : get_families()) {
    const Plan plan = make_tiny_config(family.name);
    const Dataset data = make_tiny_data(plan).train;
    const Detector detector(plan.model, data.categories);
    const auto predict_scores = [&](int image) {
      std::vector<double> scores;
      const Scene scene = load_scene(data.images[image], plan.blueprint.preprocessing);
      for (const Prediction& prediction : detector.predict(scene))
        scores.push_back(prediction.score);
      return scores;
    };
    std::array<std::future<std::vector<double>>, 8> futures;
    for (int i = 0; i < 8; ++i) futures[i] = std::async(std::launch::async, predict_scores, i % 5);
    for (int i = 0; i < 8; ++i) CHECK(futures[i].get() == predict_scores(i % 5));
  }
}

}  // namespace
}  // namespace falconet
