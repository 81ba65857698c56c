#include "falconet/data/datasets/checks.h"

#include "falconet/data/datasets/summary.h"
#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE_FIXTURE(CocoFixture, "invalid boxes are repaired or dropped, with a warning") {
  const Dataset dataset = read_json(
      make_json({R"("bbox":[90,90,30,40])", R"("bbox":[110,110,10,10])", R"("bbox":[5,5,0,9])",
                 R"("bbox":[50,60,-20,-10])", R"("bbox":[0,0,100.01,100])"}));
  CHECK(get_annotation_boxes(dataset.images[0]) ==
        std::vector<Box>{{90, 90, 100, 100}, {30, 50, 50, 60}, {0, 0, 100, 100}});
  CHECK(count_warnings(dataset, "a.png", "(90, 90, 120, 130) extends outside") == 1);
  CHECK(count_warnings(dataset, "a.png", "(110, 110, 120, 120) is outside") == 1);
  CHECK(count_warnings(dataset, "a.png", "has zero area") == 1);
  CHECK(count_warnings(dataset, "a.png", "swapped") == 1);
  CHECK(dataset.problems.size() == 4);
  CHECK_FALSE(dataset.has_masks());

  std::filesystem::remove(*this / "a.png");
  const Dataset ground_truth = read_ground_truth(*this / "data.json", {});
  CHECK(ground_truth.images[0].annotations.size() == 5);
  CHECK(ground_truth.images[0].annotations[0].box == Box{90, 90, 120, 130});
  CHECK(ground_truth.images[0].annotations[0].area == 1200);
}

TEST_CASE_FIXTURE(CocoFixture, "a dataset without usable ground truth is rejected with the cause") {
  const std::string crowds = make_json({kBbox + R"(,"iscrowd":1)", kBbox + R"(,"iscrowd":true)"});
  CHECK_ERROR(read_json(crowds), "all 2 annotations have iscrowd: 1");
  CHECK_ERROR(read_json(crowds), "--set data.crowds_as_objects=true");
  CHECK_FALSE(read_json(crowds, {.crowds_as_objects = true}).images[0].annotations[1].crowd);
  CHECK_ERROR(read_json(make_json({})), "data.json: has no usable annotations");
  CHECK_ERROR(read_json(make_json({kBbox}, make_image_rows({"missing.png"}))),
              "missing.png: cannot read");
  CHECK_ERROR(read_splits(write("one.json", make_json({kBbox})), {}, {}),
              "cannot hold out a validation split");
  CHECK_ERROR(read_splits(TemporaryDirectory().path(), {}, {}), "found no annotations");
  CHECK_ERROR(read_json(make_json(std::vector(20001, kBbox))),
              "20001 instances, which exceeds the limit");
}

TEST_CASE_FIXTURE(CocoFixture, "each unusable image and orphaned annotation produces one warning") {
  write_image(*this / "truncated.jpg", make_noise_image({64, 64}));
  const std::string jpeg = read_file(*this / "truncated.jpg");
  write("truncated.jpg", jpeg.substr(0, jpeg.size() / 2));
  write("empty.jpg", "");
  write_gray_image(*this / "rotated.png", {30, 40});
  const Dataset dataset = read_json(
      make_json({kBbox, kBbox + R"(,"image_id":77)", kBbox + R"(,"category_id":5)", R"("id":3)"},
                make_image_rows({"a.png", "truncated.jpg", "empty.jpg", "missing.jpg"}) +
                    R"(,{"id":9,"file_name":"rotated.png","width":40,"height":30})"));
  CHECK(get_file_names(dataset) == std::set<std::string>{"a.png", "rotated.png"});
  CHECK(dataset.images[1].size == ImageSize{30, 40});
  CHECK(count_warnings(dataset, "truncated.jpg", "is truncated") == 1);
  CHECK(count_warnings(dataset, "empty.jpg", "is empty") == 1);
  CHECK(count_warnings(dataset, "missing.jpg", "cannot read") == 1);
  CHECK(count_warnings(dataset, "rotated.png", "is 30 x 40, but its annotations specify 40 x 30") ==
        1);
  CHECK(count_warnings(dataset, "data.json", "dropped") == 3);
  CHECK(dataset.problems.size() == 7);
}

TEST_CASE_FIXTURE(DatasetFixture,
                  "the summary counts instances and reports duplicate images and small boxes") {
  for (const std::string name : {"train/a", "train/b", "val/a", "test/c", "extra/d"}) {
    add_image(fmt::format("store/{}.png", name), {640, 480});
    write(fmt::format("data/annotations/{}.xml", name), name == "train/b"
                                                            ? make_minimal_voc_xml(R"("ant\)", 6, 6)
                                                            : make_minimal_voc_xml("cat", 40, 40));
  }
  std::filesystem::create_directory_symlink(*this / "store", *this / "data/images");
  std::filesystem::create_directory_symlink(*this / "data", *this / "store/cycle");
  write("store/val/a.png", read_file(*this / "store/train/b.png"));
  const Splits splits = read_splits(*this / "data", {}, {});
  CHECK(count_warnings(splits.val, "val/a.png", "train/b.png in another split") == 1);
  CHECK(count_warnings(splits.train, "data", "extra/d.png is not assigned to a split") == 1);
  CHECK(find_small_objects(splits.train, {.image_size = 640}).empty());

  const DatasetSummary summary =
      summarize_dataset(read_every_split(*this / "data", {}), {.image_size = 320});
  CHECK(summary.to_json().starts_with(
      R"({"format":"voc","images":4,"objects":4,"classes":["\"ant\\","cat"],)"));
  CHECK(summary.splits.at(0).class_counts == std::vector<Index>{1, 1});
  CHECK(summary.size_quantiles == std::vector<double>{6, 6, 40, 40, 40});
  REQUIRE(summary.problems.size() == 3);
  CHECK(summary.problems[2].message.contains("resized to 3.0 pixels"));
  check_coco_round_trip(*this / "data");
}

TEST_CASE_FIXTURE(CocoFixture, "normalized coordinates are never read as pixels") {
  const std::string normalized = R"("bbox":[0.7,0.2,0.5,0.25])";
  CHECK_ERROR(read_json(make_json({normalized, R"("bbox":[0,0,1,1])"})),
              "data.json: the coordinates of all boxes are between 0 and 1");
  CHECK_ERROR(read_ground_truth(*this / "data.json", {}), "appear to be normalized");

  const Dataset dataset =
      read_json(make_json({normalized, kBbox + R"(,"segmentation":[[0.1,0.2,0.4,0.2,0.4,0.6]])"}));
  CHECK(get_annotation_boxes(dataset.images[0]) == std::vector<Box>{{10, 20, 40, 60}});
  CHECK_FALSE(dataset.has_masks());
  CHECK(count_warnings(dataset, "a.png", "appears to be normalized") == 2);
}

}  // namespace
}  // namespace falconet
