#include "tests/support/cli_fixture.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("eval scores the images that the run held out, and never its training images") {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  fixture.run_successfully("train --model yolo --data shapes.json --steps 1 --out run" +
                           kTinyOptions);
  const auto run_eval = [&](const std::string& data) {
    return fixture.run_successfully("eval run/last.safetensors --data " + data).err;
  };
  const std::string held_out =
      "Images scored: 1, which the run held out. Training images omitted: 5";
  CHECK(run_eval("shapes.json").contains(held_out));
  CHECK(run_eval("shapes.json --set data.eval_split=train").contains("Images scored: 6\n"));

  // A copy of the data in another directory, under the name of a validation split.
  create_folder(fixture / "copy");
  std::filesystem::copy(fixture / "images", fixture / "copy/images");
  Json labels = fixture.read_json("shapes.json");
  fixture.write("copy/val.json", labels.dump());
  CHECK(run_eval("copy/val.json").contains(held_out));

  // The same image files, with corrected labels.
  for (Json& annotation : labels["annotations"]) annotation["bbox"] = {1, 2, 30, 40};
  fixture.write("corrected.json", labels.dump());
  CHECK(run_eval("corrected.json").contains("Images scored: 1,"));

  // Other images with the same names.
  for (const ImageRecord& image : generate_shapes(6, 64, 2).images)
    write_image(fixture / fmt::format("copy/images/{}.png", image.id), load_image(image));
  CHECK(run_eval("copy/val.json").contains("Images scored: 6\n"));

  Json manifest = fixture.read_json("run/split.json");
  Json training_labels = fixture.read_json("shapes.json");
  const Json held_out_id = std::stoi(Path(manifest["val"][0].get<std::string>()).stem());
  std::erase_if(training_labels["images"].get_ref<Json::array_t&>(),
                [&](const Json& image) { return image["id"] == held_out_id; });
  std::erase_if(training_labels["annotations"].get_ref<Json::array_t&>(),
                [&](const Json& annotation) { return annotation["image_id"] == held_out_id; });
  fixture.write("train.json", training_labels.dump());
  fixture.check_fails("eval run/last.safetensors --data train.json", 1, "trained on all 5 images");

  fixture.write("run/split.json", "{");
  fixture.check_fails("eval run/last.safetensors --data shapes.json", 1, "split.json");
  std::filesystem::remove(fixture / "run/split.json");
  CHECK(run_eval("shapes.json").contains("Images scored: 6, all of the data"));
}

TEST_CASE("eval scores the images that a fold held out") {
  const CliFixture fixture;
  fixture.write_coco_shapes();
  fixture.run_successfully("train --model yolo --data shapes.json --steps 1 --folds 2 --out run" +
                           kTinyOptions);
  for (const std::string flags : {"", " --set data.eval_split=val"}) {
    for (const std::string fold : {"fold-1", "fold-2"}) {
      CHECK(fixture
                .run_successfully(
                    fmt::format("eval run/{}/last.safetensors --data shapes.json{}", fold, flags))
                .err.contains("Images scored: 3, which the run held out"));
    }
  }
}

}  // namespace
}  // namespace falconet
