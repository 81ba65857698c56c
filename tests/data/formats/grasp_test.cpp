// The Cornell and Jacquard readers.
#include "falconet/data/rgbd/scene.h"
#include "tests/support/dataset_files.h"
#include "tests/support/encoders.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE_FIXTURE(CornellFixture,
                  "an invalid Cornell rectangle is dropped without misaligning later ones") {
  add_scene("pcd0132",
            "\xEF\xBB\xBF"
            "10 10 \r\nNaN NaN\r\nNaN NaN\r\n10 20\r\n\r\n"
            "20 5\r\n20 25\r\n16 25\r\n16 5\r\n"
            "1e300 0\n1 1\n2 2\n3 3\n"
            "90 90\n99 90\n99 99\n90 99\n" +
                kRectangle + "1 1\n");
  write("pcd0132cneg.txt", "");
  const Dataset dataset = read_all(path(), {});
  REQUIRE(dataset.images.at(0).grasps.size() == 2);
  check_near(dataset.images[0].grasps[0], {18, 15, 20, 4, 90});
  check_near(dataset.images[0].grasps[1], {20, 15, 20, 10, 0});
  CHECK(count_warnings(dataset, "pcd0132cpos.txt", "dropped 3 of 6 grasps, the first at line 1") ==
        1);
  CHECK(count_warnings(dataset, "pcd0132r.png", "outside") == 1);
  CHECK(dataset.problems.size() == 2);
  CHECK(dataset.categories == std::vector<Category>{{1, "grasp"}});
  CHECK((dataset.has_grasps() && !dataset.has_depth() && !dataset.has_clouds()));
  check_coco_round_trip(path());
}

TEST_CASE_FIXTURE(CornellFixture, "missing or unusable Cornell files produce warnings") {
  for (const char* name : {"pcd1", "pcd2", "pcd3", "pcd4"}) add_scene(name);
  write("pcd1d.tiff", encode_tiff(make_constant_depth(kSceneSize)));
  write("pcd2d.tiff", encode_tiff(make_constant_depth({8, 8})));
  write("pcd3d.tiff", encode_tiff(make_constant_depth(kSceneSize, 0)));
  write("pcd4d.tiff", encode_tiff(make_constant_depth(kSceneSize)).substr(0, 900));
  write("pcd5cpos.txt", kRectangle);
  write_gray_image(*this / "pcd6r.png");
  const Dataset dataset = read_all(path(), {});
  CHECK(dataset.images.size() == 4);
  CHECK_FALSE(dataset.has_depth());
  CHECK(count_warnings(dataset, "pcd2d.tiff", "8 x 8, but the image is 40 x 30") == 1);
  CHECK(count_warnings(dataset, "pcd3d.tiff", "no valid measurements") == 1);
  CHECK(count_warnings(dataset, "pcd4d.tiff", "ignored") == 1);
  CHECK(count_warnings(dataset, "r.png", "has no depth") == 3);
  CHECK(count_warnings(dataset, "pcd5r.png", "skipped") == 1);
  CHECK(count_warnings(dataset, "pcd6r.png", "no cpos.txt") == 1);
}

TEST_CASE_FIXTURE(TemporaryDirectory,
                  "Jacquard takes object ids from file names and prefers perfect to stereo depth") {
  constexpr ImageSize kSize{40, 30};
  for (const std::string name : {"a/0_ab12", "a/1_ab12"}) {
    write_gray_image(*this / (name + "_RGB.png"), kSize);
    write_gray_image(*this / (name + "_mask.png"), kSize);
    write(name + "_grasps.txt", "20.5;10;-30;8;4\n1;2;3\n");
    write(name + "_stereo_depth.tiff", encode_tiff(make_constant_depth(kSize, 2)));
  }
  write("a/0_ab12_perfect_depth.tiff", encode_tiff(make_constant_depth(kSize, 1)));
  const Splits splits = read_splits(path(), std::nullopt, {});
  CHECK(count_warnings(splits.train, "", "one object, so validation is held out by image") == 1);
  const Dataset dataset = read_evaluation_set(path(), {});
  REQUIRE(dataset.images.size() == 2);
  CHECK(dataset.images[0].grasps == std::vector<Grasp>{{20.5, 10, 8, 4, 150}});
  CHECK(dataset.images[1].object_id == "ab12");
  CHECK(load_depth(dataset.images[0]).at(0, 0) == 1);
  CHECK(load_depth(dataset.images[1]).at(0, 0) == 2);
  CHECK(count_warnings(dataset, "_grasps.txt", "line 2") == 2);
}

TEST_CASE_FIXTURE(CornellFixture, "Cornell's files may be in parallel directories") {
  write_gray_image(*this / "image/pcd0100r.png", kSceneSize);
  write("pos_label/pcd0100cpos.txt", kRectangle);
  write("depth/pcd0100d.tiff", encode_tiff(make_constant_depth(kSceneSize)));
  const Dataset dataset = read_all(path(), {});
  CHECK(dataset.images.at(0).grasps == std::vector<Grasp>{{20, 15, 20, 10, 0}});
  CHECK((dataset.has_depth() && dataset.problems.empty()));
}

TEST_CASE_FIXTURE(CornellFixture, "NAME_annotations.txt is read only if it contains rectangles") {
  write_gray_image(*this / "rgbd/rgb_0001.png", kSceneSize);
  write("annotations/rgb_0001_annotations.txt", "rgb_0001.png 1,2,3,4,0\n");
  CHECK_ERROR(read_all(path(), {}), "found no annotations");
  write("annotations/rgb_0001_annotations.txt", kRectangle);
  CHECK(read_all(path(), {}).images.at(0).grasps == std::vector<Grasp>{{20, 15, 20, 10, 0}});
}

TEST_CASE("real Cornell and Jacquard datasets have the expected grasps and depth" *
          doctest::skip(get_real_data_directory().empty())) {
  const Dataset rgbd = read_all(get_real_data_directory() / "cornell-rgbd", {});
  CHECK((rgbd.images.size() == 84 && rgbd.has_depth()));
  check_near(rgbd.images[0].grasps[0], {280, 334.85, 56.2, 26.1, 4.4}, 0.05);
  // The expected depth values were read with Pillow.
  CHECK(std::ranges::max(load_depth(rgbd.images[0]).values) == doctest::Approx(2.03464365));

  const Splits rgb = read_splits(get_real_data_directory() / "cornell-rgb", std::nullopt, {});
  CHECK((rgb.train.images.size() == 450 && rgb.val.images.size() == 113));
  CHECK_FALSE(has_object_in_both_splits(rgb));

  const Dataset jacquard = read_all(get_real_data_directory() / "jacquard", {});
  CHECK((jacquard.images.size() == 3 && jacquard.problems.empty()));
  CHECK(jacquard.images[0].grasps.size() == 127);
  CHECK(std::ranges::min(load_depth(jacquard.images[0]).values) == doctest::Approx(1.40819943));
}

}  // namespace
}  // namespace falconet
