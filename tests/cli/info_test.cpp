#include "tests/support/cli_fixture.h"

namespace falconet {
namespace {

using namespace testing;

Json run_info(const CliFixture& fixture, const std::string& arguments) {
  return Json::parse(fixture.run_successfully("info --json " + arguments).out);
}

TEST_CASE("info reports the layer that supplied each setting") {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  fixture.write("config.json", R"({"model": "yolo", "train": {"seed": 1, "batch_size": 2}})");
  const std::string arguments =
      "--config config.json --data shapes.json --weights none --set train.seed=4 --settings-only";
  const Json settings = run_info(fixture, arguments)["settings"];
  const std::map<std::string, std::string> expected_sources{{"train.beta2", "default"},
                                                            {"yolo.depth", "preset"},
                                                            {"train.optimizer", "preset"},
                                                            {"backbone.name", "from scratch"},
                                                            {"train.fixed_statistics", "derived"},
                                                            {"input.size", "dataset"},
                                                            {"train.epochs", "dataset"},
                                                            {"train.batch_size", "config file"},
                                                            {"train.seed", "command line"},
                                                            {"data.train", "command line"}};
  for (const auto& item : expected_sources)
    CHECK_MESSAGE(settings.at(item.first)["source"] == item.second, item.first);
  CHECK(settings["train.seed"]["value"] == 4);
  CHECK(settings["input.size"]["value"] == 128);
  CHECK(settings["train.lr"]["range"] == Json{0, 100});
  CHECK(fixture.run_successfully("info " + arguments)
            .out.contains(fmt::format("{:<46} command line", "train.seed=4")));
  CHECK(run_info(fixture, "")["models"]["yolo"]["presets"] == Json{"small", "paper"});
}

TEST_CASE("info attributes stored settings to the model file or the run directory") {
  const CliFixture fixture;
  const std::string run = "'" FALCONET_SOURCE "/tests/fixtures/version-1/run'";
  const Json model = run_info(fixture, run + "/last.safetensors");
  CHECK(model["settings"]["input.size"]["source"] == "model file");
  CHECK(model["settings"]["mask.gain"]["source"] == "migration");
  CHECK(model["layers"].at(0)["parameters"] > 0);
  CHECK(model["classes"].at(0).contains("name"));
  CHECK(run_info(fixture, run)["settings"]["train.lr"]["source"] == "saved run");
  fixture.check_fails("info --model yolo " + run, 2, "but not both");
  fixture.check_fails("info .", 1, "not a run directory");
}

}  // namespace
}  // namespace falconet
