// Checks preprocessing, the networks and post-processing against the predictions of release 0.1.0.
#include "tests/regression/fixtures.h"

namespace falconet::regression {
namespace {

/// Loads a model that release 0.1.0 saved, with `overrides` applied to its settings.
Detector load_released_model(const std::string& name, const Json& overrides) {
  TensorFile file = read_safetensors(get_fixture_path("release-0.1.0/" + name + ".safetensors"));
  Json settings = Json::parse(file.metadata.at("settings"));
  settings.update(overrides);
  file.metadata["settings"] = settings.dump();
  const testing::TemporaryDirectory directory;
  write_safetensors(directory / "model.safetensors", file);
  return Detector::load(directory / "model.safetensors");
}

/// The rows of predictions.json for one image.
Json predict_rows(const Detector& detector, const Path& image) {
  const Scene scene =
      load_scene(make_image_record(image, std::nullopt), detector.blueprint().preprocessing);
  const testing::TemporaryDirectory directory;
  const Path output = directory / "predictions.json";
  write_predictions(output, {{"image", detector.predict(scene)}}, detector.categories());
  return Json::parse(read_file(output));
}

Rle decode_mask(const Json& segmentation) {
  const Json& size = segmentation.at("size");
  return rle_from_string({size.at(1).get<int>(), size.at(0).get<int>()},
                         segmentation.at("counts").get<std::string>());
}

void check_prediction(const Json& actual, const Json& expected) {
  CHECK(actual.size() == expected.size() + 1);  // The fixtures omit file_name.
  for (const auto& item : expected.items()) {
    const std::string& key = item.key();
    CAPTURE(key);
    const Json& value = actual.at(key);
    if (key == "segmentation") {
      // Rounding can flip a pixel whose probability is at the threshold.
      const Rle mask = decode_mask(value);
      const Rle expected_mask = decode_mask(item.value());
      CHECK(area(mask) + area(expected_mask) - 2 * intersection_area(mask, expected_mask) <= 2);
    } else if (value.is_array()) {
      check_elements(value, item.value(), 5e-3);
    } else if (value.is_number()) {
      check_elements({value.get<double>()}, {item.value().get<double>()},
                     key == "score" ? 1e-4 : 5e-3);
    } else {
      CHECK(value.dump() == item.value().dump());
    }
  }
}

TEST_CASE("models saved by release 0.1.0 reproduce that release's predictions") {
  for (const std::string& name : get_model_names()) {
    const Json cases = read_fixture("release-0.1.0/" + name + ".json").at("predictions");
    REQUIRE(cases.size() >= 3);
    for (const Json& test_case : cases) {
      const std::string image = test_case.at("image");
      INFO(name, " on ", image, " with ", test_case.at("overrides").dump());
      const Detector detector = load_released_model(name, test_case.at("overrides"));
      const Json actual = predict_rows(detector, get_fixture_path(image));
      const Json& expected = test_case.at("expected");
      REQUIRE(expected.size() >= 2);
      CHECK(actual.size() == expected.size());
      for (size_t index = 0; index < std::min(actual.size(), expected.size()); ++index) {
        CAPTURE(index);
        check_prediction(actual[index], expected[index]);
      }
    }
  }
}

}  // namespace
}  // namespace falconet::regression
