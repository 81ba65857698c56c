#include "falconet/data/formats/coco/coco_results.h"
#include "falconet/data/predictions/grasp_predictions.h"
#include "falconet/data/predictions/handler.h"
#include "falconet/data/visualization/draw.h"
#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

Prediction make_grasp_prediction(const Grasp& grasp, double score) {
  return {.score = score, .grasp = grasp};
}

TEST_CASE("grasps and their poses round-trip through result rows") {
  const TemporaryDirectory directory;
  const Dataset dataset{
      .categories = {make_grasp_category()},
      .images = {{.file_name = "0.png", .grasps = {{1, 1, 1, 1, 0}}}, {.file_name = "1.png"}}};
  Prediction prediction = make_grasp_prediction({1.5, 2, 3, 4, 170}, 0.25);
  prediction.pose = GraspPose{{0, 0, 2}, {0, 0, 1}, {1, 0, 0}, 0.5};
  write_predictions(directory / "p.json", {{"1.png", {prediction}}}, dataset.categories);
  CHECK(read_file(directory / "p.json") ==
        "[\n"
        R"({"angle":170.0,"file_name":"1.png","h":4.0,"pose":{"approach":[0.0,0.0,1.0],)"
        R"("closing_axis":[1.0,0.0,0.0],"opening":0.5,"position":[0.0,0.0,2.0]},)"
        R"("score":0.25,"w":3.0,"x":1.5,"y":2.0})"
        "\n]\n");
  CHECK(read_predictions(directory / "p.json", dataset).at(1).at(0).grasp == prediction.grasp);
  directory.write("p.json",
                  R"([{"file_name":"0.png","category_id":1,"score":1,"bbox":[0,0,1,1]}])");
  CHECK_ERROR(read_predictions(directory / "p.json", dataset), "results[0]: has no \"x\"");
}

TEST_CASE("jaws, sides and the best grasp are drawn in different colors") {
  const Image image = draw_predictions(make_gray_image({100, 100}),
                                       {make_grasp_prediction({50, 80, 40, 10, 0}, 0.3),
                                        make_grasp_prediction({50, 40, 40, 20, 0}, 0.9),
                                        make_grasp_prediction({1e100, 0, 1e20, 1, 0}, 0.1),
                                        make_grasp_prediction({NAN, 0, 1, 1, 0}, 1)},
                                       {make_grasp_category()});
  const auto get_dominant_channel = [&](int x, int y) {
    const std::uint8_t* rgb = &image.rgb[3 * (y * 100 + x)];
    return "rgb"[std::max_element(rgb, rgb + 3) - rgb];
  };
  CHECK(image.rgb[3 * (40 * 100 + 70)] == 255);
  CHECK((get_dominant_channel(70, 40) == 'r' && get_dominant_channel(50, 50) == 'g' &&
         get_dominant_channel(70, 80) == 'b'));
  CHECK(image.rgb[3 * (40 * 100 + 50)] == 128);
}

TEST_CASE("with_poses drops grasps that are wider than max_opening") {
  const Camera camera{
      .fx = 100, .fy = 100, .cx = 49.5, .cy = 49.5, .depth_unit = 0.001, .max_opening = 0.08};
  // At a depth of 0.5 m, the openings are 0.10 m and 0.07 m.
  const std::vector<Prediction> feasible =
      with_poses({make_grasp_prediction({70, 50, 20, 8, 90}, 0.9),
                  make_grasp_prediction({70, 50, 14, 8, 90}, 0.5)},
                 make_constant_depth({100, 100}, 500), camera);
  REQUIRE(feasible.size() == 1);
  CHECK(feasible[0].score == 0.5);
  CHECK(feasible[0].pose.value().opening == doctest::Approx(0.07));
}

TEST_CASE("only grasp models lower the score threshold to keep the top prediction") {
  const std::vector<Prediction> predictions{{.score = 0.1}, {.score = 0.3}};
  const PredictionHandler& handler = get_prediction_handler(Task::grasps);
  CHECK(handler.get_score_threshold(predictions, 0.5) == 0.3);
  CHECK(handler.get_score_threshold(predictions, 0.2) == 0.2);
  CHECK(handler.get_score_threshold({}, 0.5) == 0.5);
  CHECK(get_prediction_handler(Task::masks).get_score_threshold(predictions, 0.5) == 0.5);
}

}  // namespace
}  // namespace falconet
