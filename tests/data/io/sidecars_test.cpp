// Finding and reading the depth maps and point clouds that accompany an image.
#include "falconet/data/io/sidecars.h"

#include "falconet/data/rgbd/point_cloud.h"
#include "falconet/data/transforms/preprocess.h"
#include "tests/support/dataset_files.h"
#include "tests/support/encoders.h"

namespace falconet {
namespace {

using namespace testing;
using doctest::Approx;

const std::string kCloudHeader =
    "# .PCD v.7 - Point Cloud Data file format\nFIELDS x y z rgb index\nSIZE 4 4 4 4 4\n"
    "TYPE F F F F U\nCOUNT 1 1 1 1 1\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA ascii\n";
const std::string kCloud = kCloudHeader + "300 -400 0 7 41\n0 0 2000 9 2\n";

TEST_CASE_FIXTURE(TemporaryDirectory,
                  "depth maps are read from TIFF strips and tiles, and from 16- and 8-bit PNGs") {
  const DepthMap ramp = make_depth_map({21, 18}, [](int x, int y) { return 0.25F * x + 100 * y; });
  CHECK(read_depth(write("a.tiff", encode_tiff(ramp))).values == ramp.values);
  CHECK(read_depth(write("a.TIF", encode_tiff(ramp, 16))).values == ramp.values);
  const std::string row =
      encode_big_endian(0, 2) + encode_big_endian(32896, 2) + encode_big_endian(65535, 2);
  CHECK(read_depth(write("a.png", encode_png({3, 1}, 16, kPngGray, {row}))).values ==
        std::vector<float>{0, 32896, 65535});
  CHECK(read_depth(write("a.png", encode_png({1, 1}, 8, kPngGray, {"\7"}))).at(0, 0) == 7);
  write_gray_image(*this / "a.png");
  CHECK_ERROR(read_depth(*this / "a.png"), "a.png: the image has colors");
  CHECK_ERROR(read_depth(*this / "b.tiff"), "b.tiff: cannot read");
}

TEST_CASE_FIXTURE(CornellFixture, "a point cloud provides depth and color by pixel index") {
  const Path file =
      write("row.txt", kCloudHeader + "1924.064 -647.111 -119.4176 0 25547\nnan nan nan 5 0\n");
  const PointCloud cloud = read_point_cloud(file, {640, 480});
  CHECK(cloud.depth.at(587, 39) == Approx(2.033479));
  CHECK(cloud.color.at(587, 39) == 0);
  CHECK(std::ranges::count_if(cloud.depth.values, is_hole) == 640 * 480 - 1);
  CHECK_ERROR(read_point_cloud(file, kSceneSize), "line 10 has index 25547");
  CHECK_ERROR(read_point_cloud(write("truncated.txt", kCloudHeader + "1 2 3 4 5\n"), kSceneSize),
              "truncated: 1 of 2");
  CHECK_ERROR(check_point_cloud_header(write("b.txt", "DATA binary\n")), "only ascii");

  add_scene("pcd0100");
  write("pcd0100.txt", kCloud);
  const Dataset dataset = read_all(path(), {});
  CHECK((dataset.has_depth() && dataset.has_clouds()));
  const Scene scene =
      load_scene(dataset.images[0], {.streams = {Stream::depth, Stream::cloud_color}});
  CHECK(scene.depth->at(1, 1) == Approx(0.5));
  CHECK(scene.cloud_color->at(2, 0) == 9);
  CHECK_FALSE(load_scene(dataset.images[0], {}).depth);
}

TEST_CASE_FIXTURE(CornellFixture,
                  "mutated depth, point cloud and grasp files yield a valid result or an Error") {
  add_scene("pcd1");
  const std::string tiff = encode_tiff(make_constant_depth({2, 2}));
  Random random(3);
  int error_count = 0;
  const auto count_error = [&](const auto& action) {
    error_count += !get_error_message(action).empty();
  };
  for (int trial = 0; trial < 100; ++trial) {
    write("a.tiff", mutate_bytes(tiff, std::string_view("\0\1\3\x20\xFF", 5), random));
    write("a.txt", mutate_bytes(kCloud, "9e- \nx", random));
    write("pcd1cpos.txt", mutate_bytes(kRectangle, "9e- \nx", random));
    count_error([&] {
      const DepthMap depth = read_depth(*this / "a.tiff");
      CHECK(std::ssize(depth.values) == Index{depth.size.width} * depth.size.height);
    });
    count_error([&] { read_point_cloud(*this / "a.txt", kSceneSize); });
    count_error([&] {
      const Dataset dataset = read_all(path(), {});
      CHECK(is_valid(dataset.images.at(0).grasps.at(0)));
    });
  }
  CHECK((error_count > 30 && error_count < 270));
}

TEST_CASE_FIXTURE(CornellFixture, "depth sidecars are found by name and not listed as images") {
  for (const char* stem :
       {"pcd1r", "pcd1d", "0_a_RGB", "0_a_mask", "cup", "cup_depth", "car", "cad", "lone_depth"}) {
    write_gray_image(*this / (std::string(stem) + ".png"), kSceneSize);
  }
  for (const char* name : {"0_a_stereo_depth.tiff", "cad.TIF", "scan.tif"}) write(name, "");
  Strings image_names;
  for (const Path& image : list_photos(path())) image_names.push_back(image.filename());
  CHECK(image_names == Strings{"0_a_RGB.png", "cad.png", "car.png", "cup.png", "lone_depth.png",
                               "pcd1r.png", "scan.tif"});
  CHECK(make_image_record(*this / "pcd1r.png", {}).depth_path == *this / "pcd1d.png");
  CHECK(make_image_record(*this / "cup.png", {}).depth_path == *this / "cup_depth.png");

  const Preprocessing with_depth{.streams = {Stream::rgd}};
  const Path car = *this / "car.png";
  CHECK_ERROR(load_scene(make_image_record(car, {}), with_depth), "car.png: depth is required");
  CHECK_ERROR(make_input(make_gray_image(kSceneSize), with_depth), "--depth");
  CHECK_ERROR(
      make_input(Scene{make_gray_image(kSceneSize), make_constant_depth({4, 4})}, with_depth),
      "4 x 4, but the image is 40 x 30; pass --depth");
  write("car.tiff", encode_tiff(make_constant_depth(kSceneSize, 3)));
  CHECK(load_depth(make_image_record(car, {})).at(0, 0) == 3);
  CHECK(load_depth(make_image_record(car, write("x.txt", kCloud))).at(2, 0) == 2);
}

}  // namespace
}  // namespace falconet
