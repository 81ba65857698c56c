// tests/fixtures/version-1 holds a run that the first release stopped midway, its synthetic dataset
// and that release's prediction. Every later release must open it, so never regenerate it; add a
// directory for each new format version.
#include "tests/support/encoders.h"
#include "tests/support/tiny_config.h"

namespace falconet {
namespace {

using namespace testing;

const Path kVersion1 = Path(FALCONET_SOURCE) / "tests/fixtures/version-1";

TEST_CASE("a version-1 model loads and reproduces its prediction") {
  const Detector detector = Detector::load(kVersion1 / "run/last.safetensors");
  const Prediction best = detector.predict(read_image(kVersion1 / "data/1.png")).at(0);
  const nlohmann::json expected = nlohmann::json::parse(read_file(kVersion1 / "best-in-1.json"));
  CHECK(detector.categories()[best.label].name == expected["category"].get<std::string>());
  check_close({best.score}, {expected["score"].get<double>()}, 1e-3);
  check_close({best.box.x1, best.box.y1, best.box.width(), best.box.height()},
              expected["bbox"].get<std::vector<double>>(), 1e-2);  // Rounded in the file.
}

TEST_CASE("a version-1 model keeps its decoding when it is loaded, saved again and resumed") {
  using namespace std::string_literals;
  const TemporaryDirectory directory;
  const Detector original = Detector::load(kVersion1 / "run/last.safetensors");
  original.save(directory / "model");
  CHECK(read_safetensors(directory / "model").metadata.at("falconet_format_version") == "2");
  const Plan resumed =
      open_run(kVersion1 / "run", {{"data.train", kVersion1 / "data/shapes.json"}}).plan;
  CHECK(resumed.read_options.mask_mode == MaskMode::instance);

  // The levels 0x0100 and 0x0600, a transparent black pixel, and a JPEG far above the input size.
  directory.write("deep.png", encode_png({2, 1}, 16, kPngGray, {"\1\0\6\0"s}));
  directory.write("clear.png", encode_png({2, 1}, 8, kPngRgba, {"\0\0\0\xFF\0\0\0\0"s}));
  write_image(directory / "large.jpg", {{4000, 8}, std::vector<std::uint8_t>(3 * 4000 * 8)});
  const auto decode_files = [&](const Preprocessing& preprocessing) {
    const auto load = [&](const char* name) {
      return load_scene(make_image_record(directory / name, {}), preprocessing).image;
    };
    return std::vector<int>{load("deep.png").rgb[3], load("clear.png").rgb[3],
                            load("large.jpg").size.width};
  };
  const std::vector version_1_values{6, 0, 4000};
  CHECK(decode_files(original.blueprint().preprocessing) == version_1_values);
  CHECK(decode_files(Detector::load(directory / "model").blueprint().preprocessing) ==
        version_1_values);
  CHECK(decode_files(resumed.blueprint.preprocessing) == version_1_values);

  Detector(make_tiny_config("yolo").model, {{1, "a"}}).save(directory / "new");
  CHECK(decode_files(Detector::load(directory / "new").blueprint().preprocessing) ==
        std::vector{255, 255, 500});
}

TEST_CASE("settings added after a file was saved get their legacy values") {
  const TemporaryDirectory directory;
  const Detector one_stage(make_tiny_config("pointset", {{"contour.convolutions", "0"}}).model,
                           {{1, "a"}});
  one_stage.save(directory / "model");
  TensorFile file = read_safetensors(directory / "model");
  nlohmann::json settings = nlohmann::json::parse(file.metadata.at("settings"));
  for (const char* key : {"contour.convolutions", "contour.width", "contour.regions"})
    REQUIRE(settings.erase(key) == 1);
  file.metadata["settings"] = settings.dump();
  write_safetensors(directory / "model", file);
  CHECK(Detector::load(directory / "model").model().state().contains("shape.output.weight"));

  const Plan plan =
      open_run(kVersion1 / "run", {{"data.train", kVersion1 / "data/shapes.json"}}).plan;
  CHECK(plan.precision_choice == PrecisionChoice::float32);
  CHECK(plan.augmentation.first_size == 1);
  CHECK(plan.augmentation.calm == 0);
  CHECK(plan.augmentation.copy_paste == 0);
  CHECK(plan.frozen_batch_norm_fraction == 0);
  CHECK(plan.optimizer.kind == OptimizerKind::adamw);
  CHECK(plan.model.at("mask.gain") == "1");
  for (const char* key : {"box.iou_scores", "detect.voting", "mask.rescore"})
    CHECK(plan.model.at(key) == "false");
}

TEST_CASE("the min_score of predict() only removes lower-scoring predictions") {
  const Detector detector = Detector::load(kVersion1 / "run/last.safetensors");
  const Image image = read_image(kVersion1 / "data/1.png");
  const std::vector<Prediction> all = detector.predict(image);
  REQUIRE(all.size() > 2);
  const std::vector<Prediction> filtered = detector.predict(image, all[1].score);
  REQUIRE(filtered.size() == 2);
  CHECK(filtered[1].box == all[1].box);
}

TEST_CASE("a version-1 run resumes from its weights, and finishes") {
  const TemporaryDirectory directory;
  std::filesystem::copy(kVersion1 / "run", directory / "run");
  const SavedRun run =
      open_run(directory / "run", {{"data.train", kVersion1 / "data/shapes.json"}});
  const TrainingResult result = resume(run, run.plan.read_data());
  CHECK(result.status == RunStatus::finished);
  const auto rows = read_metrics(directory / "run");
  CHECK(std::ranges::count_if(rows, [](const auto& row) { return row.contains("loss"); }) == 48);

  // The resumed weights stay much closer to the checkpoint than a random initialization is.
  const NamedTensors stopped = read_safetensors(kVersion1 / "run/last.safetensors").tensors;
  const auto compute_distance = [&](const Detector& detector) {
    double squares = 0;
    for (const auto& [name, tensor] : detector.model().state()) {
      if (tensor.rank() > 1) squares += sum(square(tensor - stopped.at(name))).item();
    }
    return std::sqrt(squares);
  };
  const Detector resumed = Detector::load(directory / "run/last.safetensors");
  CHECK(compute_distance(resumed) <
        0.3 * compute_distance(Detector(run.plan.model, resumed.categories())));
}

}  // namespace
}  // namespace falconet
