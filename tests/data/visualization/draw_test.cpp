#include "falconet/data/visualization/draw.h"

#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("draw_predictions draws a translucent mask, an opaque box and a label") {
  const Image image = draw_predictions(
      make_gray_image({120, 80}, 100),
      {{0, 0.93, {10, 30, 90, 70}, rasterize(Box{20, 40, 40, 60}, {120, 80})}}, {{1, "café\n"}});
  const auto get_red = [&](Index x, Index y) { return image.rgb[3 * (y * 120 + x)]; };
  CHECK(get_red(30, 50) == 170);  // 100 + 0.45 (255 - 100)
  CHECK(get_red(89, 50) == 255);
  CHECK(get_red(60, 50) == 100);
  const auto above_box = std::span(image.rgb).first(Index{3} * 120 * 30);
  CHECK(std::ranges::count(above_box, 0) > 3 * 50);
  CHECK(std::ranges::count(image.rgb, 0) == std::ranges::count(above_box, 0));
  CHECK(draw_predictions(make_gray_image({1, 1}), {{0, 1, {-9, -9, 1e30, 9}}}, {{1, "a"}}).rgb[0] ==
        255);
}

TEST_CASE("two masks of one class are drawn in different shades") {
  const auto make_instance = [](double score, const Box& box) {
    return Prediction{0, score, box, rasterize(box, {120, 80})};
  };
  const Image image =
      draw_predictions(make_gray_image({120, 80}, 100),
                       {make_instance(0.5, {10, 30, 50, 70}), make_instance(0.9, {50, 30, 90, 70})},
                       {{1, "a"}, {2, "b"}});
  CHECK(image.rgb[Index{3} * (50 * 120 + 30)] == 170);  // 100 + 0.45 (255 - 100)
  CHECK(image.rgb[Index{3} * (50 * 120 + 70)] == 101);  // 100 + 0.45 (0.4 * 255 - 100)
}

TEST_CASE("skeleton edges are drawn only between labeled keypoints") {
  const Skeleton skeleton{{"left", "right", "tail"}, {{0, 1}, {1, 2}}};
  const Pose keypoints{{{20, 50}}, {{60, 50}}, {{60, 20}, Visibility::unlabeled}};
  const Image image =
      draw_predictions(make_gray_image({80, 80}, 100),
                       {{.box = {0, 0, 80, 80}, .joints = keypoints}}, {{1, "a", skeleton}});
  const auto get_blue = [&](Index x, Index y) { return image.rgb[3 * (y * 80 + x) + 2]; };
  CHECK(get_blue(20, 50) == 0);
  CHECK(get_blue(40, 50) == 97);
  CHECK(get_blue(60, 50) == 255);
  CHECK(get_blue(60, 35) == 100);
}

TEST_CASE("label text loses diacritics, and non-Latin characters become question marks") {
  const auto draw_name = [](const char* name) {
    return draw_predictions(make_gray_image({120, 40}), {{0, 0.5, {0, 20, 9, 30}}}, {{1, name}})
        .rgb;
  };
  CHECK((draw_name("piéton Żółć") == draw_name("pieton Zolc")));
  CHECK((draw_name("pie\u0301ton") == draw_name("pieton")));
  CHECK((draw_name("猫 да") == draw_name("? ??")));
  CHECK((draw_name("pi?ton") != draw_name("pieton")));
}

TEST_CASE("draw_predictions draws a list that mixes tasks like the two lists in turn") {
  const Prediction instance{0, 0.8, {10, 20, 40, 50}};
  const Prediction grasp{.score = 0.9, .grasp = Grasp{70, 70, 30, 10, 0}};
  const std::vector<Category> categories{{1, "a"}, {2, "b"}};
  const Image with_instance = draw_predictions(make_gray_image({100, 100}), {instance}, categories);
  const Image expected = draw_predictions(with_instance, {grasp}, categories);
  CHECK((expected.rgb != with_instance.rgb));
  CHECK((draw_predictions(make_gray_image({100, 100}), {grasp, instance}, categories).rgb ==
         expected.rgb));
}

}  // namespace
}  // namespace falconet
