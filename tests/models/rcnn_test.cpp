#include "falconet/models/rcnn/rcnn.h"

#include "falconet/data/transforms/preprocess.h"
#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/boxes.h"
#include "falconet/models/backbones/resnet.h"
#include "falconet/models/registry.h"
#include "falconet/train/inference/detector.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

using namespace testing;

Index count_parameters(const Module& module) {
  Index count = 0;
  for (const Parameter& parameter : module.parameters()) count += parameter.value.count();
  return count;
}

Detector make_tiny_rcnn(SettingTexts settings) {
  settings.emplace("model", "mask-rcnn");
  settings.merge(
      SettingTexts(std::ranges::find(get_families(), settings["model"], &Family::name)->miniature));
  return {settings, {{1, "a"}, {2, "b"}}};
}

Batch make_noise_batch(const std::vector<Object>& objects) {
  Random random(1);
  return {Tensor::normal({2, 64, 96, 3}, 1, random), {{{96, 64}, 1, objects}, {{90, 60}}}};
}

Object make_square_object(const Box& box) { return {1, box, false, Mask{box, {1, 1}, {1}}}; }

/// Runs both passes, and checks that everything is finite.
Losses run_forward_and_backward(const Detector& detector, const Batch& batch) {
  detector.model().set_training(true);
  Sampling sampling(Random(1));
  Losses losses = detector.model().loss(batch, sampling);
  losses.total().backward();
  CHECK(std::isfinite(losses.total().item()));
  for (const auto& entry : detector.model().gradients())
    CHECK(std::isfinite(sum(entry.second).item()));
  return losses;
}

TEST_CASE("the backbones have torchvision's parameter counts, without the classifier") {
  const std::map<std::string, Index> counts{
      {"resnet18", 11'689'512 - 513'000},    {"resnet34", 21'797'672 - 513'000},
      {"resnet50", 25'557'032 - 2'049'000},  {"resnet101", 44'549'160 - 2'049'000},
      {"resnext50", 25'028'904 - 2'049'000}, {"resnext101", 44'177'704 - 2'049'000}};
  Random random(1);
  for (const auto& [name, count] : counts) {
    CHECK(count_parameters(ResNet({.name = name}, 5, random)) == count);
    CHECK(identify_backbone(ResNet({.name = name, .width = 0.05}, 4, random).state()) == name);
  }
}

TEST_CASE("frozen and paused stages record nothing for the backward pass") {
  Random random(1);
  ResNet resnet({.width = 0.1, .frozen_stages = 2}, 5, random);
  const Tensor images = make_noise_batch({}).pixels;
  std::vector<Tensor> stages = resnet(images);
  CHECK_FALSE(stages[0].requires_grad());
  CHECK(stages[1].requires_grad());
  CHECK(sum(abs(resnet.state().at("bn1.running_mean"))).item() == 0);

  const Parameter trainable = resnet.parameters().front();
  resnet.set_temporarily_frozen(true);
  CHECK_FALSE(resnet(images)[3].requires_grad());
  resnet.set_temporarily_frozen(false);
  sum(square(resnet(images)[3])).backward();
  CHECK(trainable.value.grad().defined());
  CHECK_FALSE(resnet(images)[0].requires_grad());
}

TEST_CASE("images with no objects train as background in every R-CNN preset") {
  for (const char* preset : {"small", "paper", "torchvision"}) {
    const Losses losses =
        run_forward_and_backward(make_tiny_rcnn({{"preset", preset}}), make_noise_batch({}));
    CHECK(losses.positives == 0);
    for (const auto& term : losses.terms) {
      CHECK((term.value.item() > 0) == (term.name == "rpn_objectness" || term.name == "class"));
    }
  }
}

TEST_CASE("a tiny box and deltas of 100 and -100 give finite losses and gradients") {
  for (const double raw : {100.0, -100.0}) {
    const Detector detector = make_tiny_rcnn({});
    for (const auto& [name, value] : detector.model().parameters()) {
      if (name.ends_with("bbox_pred.bias")) value.copy_from(Tensor::full({}, raw));
    }
    CHECK(run_forward_and_backward(detector,
                                   make_noise_batch({make_square_object({5, 5, 5.01, 5.01})}))
              .positives >= 1);
  }
}

TEST_CASE("every R-CNN variant trains, detects, and changes the loss") {
  const Batch batch = make_noise_batch(
      {make_square_object({8.5, 8, 50, 41}), make_square_object({60, 20, 90, 55})});
  const double baseline = run_forward_and_backward(make_tiny_rcnn({}), batch).total().item();
  const std::vector<SettingTexts> alternatives{
      {{"roi.method", "corners"}},
      {{"roi.method", "max_pool"}},
      {{"roi.samples", "1"}},
      {{"roi.level_rounding", "down"}, {"roi.canonical_side", "40"}},
      {{"backbone.norm", "group"}},
      {{"backbone.norm", "frozen"}},
      {{"backbone.name", "resnext50"}},
      {{"fpn.norm", "none"}},
      {{"backbone.first_level", "4"}, {"backbone.last_level", "4"}},
      {{"mask.targets", "rounded"}},
      {{"mask.gain", "1"}},
      {{"box.iou_scores", "false"}},
      {{"rpn.anchor_placement", "corner"}},
      {{"model", "faster-rcnn"},
       {"preset", "paper"},
       {"roi.method", "half_pixel"},
       {"backbone.first_level", "2"}}};
  for (const SettingTexts& settings : alternatives) {
    CAPTURE(settings.begin()->first);
    const Detector detector = make_tiny_rcnn(settings);
    CHECK(run_forward_and_backward(detector, batch).total().item() != baseline);
    detector.model().set_training(false);
    const auto detections = detector.model().detect(batch);
    REQUIRE_FALSE(detections.at(1).empty());
    for (const Detection& detected : detections.at(1))
      CHECK(clip(detected.box, {90, 60}) == detected.box);
  }
}

TEST_CASE("inspect() returns the features, anchors and proposals of a trained R-CNN") {
  const Path fixtures = Path(FALCONET_SOURCE) / "tests/fixtures";
  const Detector detector = Detector::load(fixtures / "release-0.1.0/faster-rcnn.safetensors");
  const Batch batch = make_input(read_image(fixtures / "datasets/shapes/1.png"),
                                 detector.blueprint().preprocessing);
  const auto [features, anchors, proposals] =
      dynamic_cast<const Rcnn&>(detector.model()).inspect(batch);

  REQUIRE(anchors.size() == features.maps.size());
  const Tensor& finest = features.maps[0];
  CHECK(finest.size(2) * features.stride(0) == batch.pixels.size(2));
  CHECK_FALSE(finest.requires_grad());
  CHECK(anchors[0][0].centre().x == doctest::Approx(features.stride(0) / 2));
  CHECK(std::ranges::is_sorted(proposals.at(0).objectness_logits.values(), std::greater()));
  const Box top_detection = detector.model().detect(batch).at(0).at(0).box;
  CHECK(max(box_iou(proposals[0].boxes, to_tensor(std::span(&top_detection, 1)))).item() > 0.5);
}

TEST_CASE("with soft labels, a positive's target is the IoU of its predicted box") {
  Random random(1);
  BoxHead head({.width = 4, .iou_scores = true}, {}, 2, 1, random);
  // For any RoI: background 1/4, the class 3/4, and a box twice as wide.
  head.load_matching_weights(
      {{"box_predictor.cls_score.weight", Tensor::zeros({2, 4})},
       {"box_predictor.cls_score.bias", log(Tensor::of({2}, {1, 3}))},
       {"box_predictor.bbox_pred.weight", Tensor::zeros({8, 4})},
       {"box_predictor.bbox_pred.bias", Tensor::of({8}, {0, 0, 0, 0, 0, 0, 5 * std::log(2), 0})}});
  const Object object{.box = {2, 0, 18, 10}};
  const SampledRois sampled{{{0, {5, 0, 15, 10}}, {0, {20, 20, 30, 30}}}, {&object}};
  Sampling sampling(random);
  const Tensor loss =
      head.loss({{Tensor::zeros({1, 8, 8, 2})}, 2}, sampled, sampling).classification;
  CHECK(loss.item() ==
        doctest::Approx(-(0.8 * std::log(0.75) + 0.2 * std::log(0.25) + std::log(0.25)) / 2));
}

TEST_CASE("a mask's expected IoU scales its detection's score") {
  check_close(compute_expected_iou(Tensor::of({2, 4}, {1, 0.75, 0.25, 0, 0, 0, 0, 0})).values(),
              {1.75 / 2.25, 0});

  const auto detected = [](const char* rescore) {
    return make_tiny_rcnn({{"mask.rescore", rescore}}).model().detect(make_noise_batch({})).front();
  };
  std::vector<double> expected;
  for (const Detection& baseline : detected("false")) {
    const std::vector<float>& mask = baseline.mask.value().values;
    expected.push_back(
        baseline.score *
        compute_expected_iou(Tensor::of({1, std::ssize(mask)}, {mask.begin(), mask.end()})).item());
  }
  std::ranges::sort(expected, std::greater());
  std::vector<double> scores;
  for (const Detection& rescored : detected("true")) scores.push_back(rescored.score);
  REQUIRE(!scores.empty());
  check_close(scores, expected);
}

TEST_CASE("an RoI yields its top class only, or every class above the threshold") {
  for (const bool best_only : {true, false}) {
    const Detector detector =
        make_tiny_rcnn({{"detect.best_class_only", best_only ? "true" : "false"},
                        {"rpn.test_after_nms", "20"},
                        {"mask.rescore", "false"}});
    // For any RoI: background 1/8, class a 2/8, class b 5/8.
    detector.model().load_matching_weights(
        {{"roi_heads.box_predictor.cls_score.weight", Tensor::zeros({3, 16})},
         {"roi_heads.box_predictor.cls_score.bias", log(Tensor::of({3}, {1, 2, 5}))}});
    const std::vector<Detection> detected = detector.model().detect(make_noise_batch({})).front();
    REQUIRE_FALSE(detected.empty());
    CHECK(detected.front().label == 1);
    CHECK(detected.front().score == doctest::Approx(0.625));
    CHECK(detected.back().label == (best_only ? 1 : 0));
    CHECK(detected.front().mask->grid == ImageSize{28, 28});
  }
}

}  // namespace
}  // namespace falconet
