// Behavior that every model shares.
#include "falconet/models/registry.h"

#include "falconet/data/loader/loader.h"
#include "falconet/layers/ops.h"
#include "falconet/train/engine/setup.h"
#include "falconet/train/tools/demo.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

struct ModelFixture {
  ModelFixture(const std::string& model, SettingTexts settings) {
    settings.emplace("model", model);
    Settings lookup(settings);
    settings.merge(SettingTexts(resolve_family(lookup).miniature));
    const Blueprint blueprint = Plan(settings).blueprint;
    const Dataset data = generate_data(blueprint.labels, 2, 96, 1);
    detector.emplace(settings, data.categories)
        .model()
        .fit_to(compute_dataset_statistics({data, data}));
    batch = Loader(data, {.preprocessing = blueprint.preprocessing,
                          .batch_size = 2,
                          .masks = blueprint.labels == Task::masks})
                .batch(0);
  }

  /// Also checks that the gradients are finite.
  Losses run_step() const {
    Model& model = detector.value().model();
    model.set_training(true);
    Sampling sampling(Random(0));
    Losses losses = model.loss(batch, sampling);
    losses.total().backward();
    for (const auto& gradient : model.gradients())
      REQUIRE_MESSAGE(std::isfinite(sum(abs(gradient.second)).item()), gradient.first);
    model.set_training(false);
    return losses;
  }

  std::optional<Detector> detector;
  Batch batch;
};

TEST_CASE("a batch with no objects trains as background") {
  for (const Family& family : get_families()) {
    CAPTURE(family.name);
    ModelFixture fixture(family.name, {});
    for (Sample& sample : fixture.batch.samples) sample = {.size = sample.size};
    const Losses losses = fixture.run_step();
    CHECK(losses.positives == 0);
    CHECK(losses.total().item() > 0);
    for (const Losses::Term& term : losses.terms) {
      const auto is = [&](const char* part) { return term.name.contains(part); };
      if (is("box") || is("mask") || is("shape") || is("joints") || is("rectangle"))
        CHECK_MESSAGE(term.value.item() == 0, term.name);
    }
  }
}

TEST_CASE("each variant of the one-stage models changes the loss, and detects") {
  const std::vector<std::pair<std::string, SettingTexts>> variants{
      {"pointset", {{"shape.matching", "nearest_point"}, {"contour.convolutions", "0"}}},
      {"pointset", {{"shape.matching", "nearest_line"}, {"contour.convolutions", "0"}}},
      {"pointset", {{"shape.points", "12"}}},
      {"pointset", {{"contour.convolutions", "0"}}},
      {"pointset", {{"shape.masks", "false"}}},
      {"pointset-pose", {{"anchors.start", "centre"}}},
      {"pointset-pose", {{"pose.taps", "centre"}}},
      {"pointset-pose", {{"pose.taps", "joints"}}},
      {"pointset-pose", {{"refine.stages", "0"}}},
      {"pointset-pose", {{"refine.on_finest", "false"}}},
      {"yolo", {{"yolo.confidence", "one"}}}};
  for (auto [model, settings] : variants) {
    const std::string key = settings.begin()->first;
    CAPTURE(key);
    settings.emplace("detect.min_score", "0");
    const ModelFixture fixture(model, settings);
    const Losses losses = fixture.run_step();
    CHECK(losses.positives > 0);
    CHECK(losses.total().item() != ModelFixture(model, {}).run_step().total().item());
    const Detector& detector = fixture.detector.value();
    const Detection detection = detector.model().detect(fixture.batch).at(1).at(0);
    CHECK(detection.polygon.empty() == (detector.blueprint().labels != Task::masks));
    CHECK(detection.pose.empty() == (detector.blueprint().labels != Task::keypoints));
  }
}

}  // namespace
}  // namespace falconet
