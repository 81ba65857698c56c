#include "falconet/train/metrics/grasp_accuracy.h"

#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

Grasp make_square_grasp(double angle) { return {50, 50, 20, 20, angle}; }

TEST_CASE("the rectangle metric requires one ground-truth grasp to match in both angle and IoU") {
  CHECK(is_correct_grasp(make_square_grasp(to_degrees(1.57)),
                         {make_square_grasp(wrap_angle(to_degrees(-1.57)))}));
  for (const std::vector<Grasp>& ground_truth :
       {std::vector{make_square_grasp(0), make_square_grasp(90)},
        {make_square_grasp(90), make_square_grasp(0)}}) {
    CHECK((is_correct_grasp(make_square_grasp(170), ground_truth) &&
           is_correct_grasp(make_square_grasp(119), ground_truth)));
    CHECK_FALSE(is_correct_grasp(make_square_grasp(45), ground_truth));
  }
  CHECK(is_correct_grasp({61.9, 50, 20, 20, 0}, {make_square_grasp(0)}));
  CHECK_FALSE(is_correct_grasp({62, 50, 20, 20, 0}, {make_square_grasp(0)}));  // IoU = 160 / 640.
  CHECK_FALSE(is_correct_grasp(make_square_grasp(0), {make_square_grasp(60), {0, 0, 20, 20, 0}}));
}

TEST_CASE("grasp_accuracy evaluates the highest-scoring grasp of each annotated image") {
  const Grasp correct = make_square_grasp(0);
  const Grasp rotated = make_square_grasp(90);
  const ImageRecord annotated{.grasps = {correct}};
  const Dataset dataset{.categories = {make_grasp_category()},
                        .images = {annotated, annotated, annotated, {}}};
  const std::vector<std::vector<Prediction>> predictions{
      {{.score = NAN, .grasp = rotated},
       {.score = 0.1, .grasp = rotated},
       {.score = 0.2, .grasp = correct}},
      {{.score = 0.1, .grasp = correct}, {.score = 0.2, .grasp = rotated}},
      {},   // A false negative.
      {}};  // Not annotated.
  CHECK(grasp_accuracy(dataset, predictions) == 1.0 / 3);
  CHECK_ERROR(grasp_accuracy(dataset, {}), "0 lists");
}

}  // namespace
}  // namespace falconet
