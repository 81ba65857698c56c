// Format detection, and the properties that hold for every format.
#include "falconet/data/datasets/summary.h"
#include "tests/support/dataset_files.h"
#include "tests/support/encoders.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE_FIXTURE(DatasetFixture, "detection selects a format with the task's ground truth") {
  using namespace std::string_literals;
  add_image("images/a.png", {3, 2});
  add_image("images/b.png", {4, 2});
  const std::string mask = encode_png({3, 2}, 8, kPngGray, {"\5\5\0"s, "\5\0\7"s});
  write("masks/a_mask.png", mask);
  write("masks/b.png", mask);
  write("annotations/a.xml", make_minimal_voc_xml("cat", 2, 2));
  CHECK(read_dataset().format == "voc");
  CHECK(count_warnings(read_dataset(), "b.png", "has no annotations") == 1);
  CHECK(read_dataset({.task = Task::keypoints}).format == "voc");
  CHECK(read_dataset({.format = "masks"}).format == "masks");
  CHECK_ERROR(read_dataset({.format = "yolo"}),
              "has no annotations in the format yolo; the detected format is voc");

  const Dataset masks = read_dataset({.task = Task::masks});
  const std::vector<Annotation>& annotations = masks.images.at(0).annotations;
  CHECK(format_mask_rows(get_annotation_mask(annotations.at(0))) == Strings{"##.", "#.."});
  CHECK((annotations.at(1).box == Box{2, 1, 3, 2} && annotations[0].area == 3));
  CHECK(count_warnings(masks, "masks/b.png", "is 3 x 2, but its image is 4 x 2") == 1);

  write("SegmentationObject/a.png", mask);
  const Dataset voc = read_dataset({.task = Task::masks});
  CHECK(get_category_names(voc) == Strings{"cat"});
  CHECK(voc.images.at(0).file_name == "images/a.png");
  CHECK(format_mask_rows(get_annotation_mask(voc.images.at(0).annotations.at(0))) ==
        Strings{"##.", "#.."});
}

TEST_CASE_FIXTURE(CocoFixture,
                  "the format that annotates the most images is read, and others are named") {
  write_gray_image(*this / "b.png", {100, 100}, 9);
  write("earlier.json", make_json({kBbox}));
  write("a.xml", make_voc_xml());
  const Dataset tie = read_all(path(), {});
  CHECK((tie.format == "coco" && count_warnings(tie, "a.xml", "--format voc") == 1));

  write("b.xml", make_voc_xml());
  write("broken.csv", "filename,class,xmin,ymin,xmax,ymax\na.png,cat,x,x,x,x\n");
  write("export.ndjson", "{}\n{}\n");
  write_gray_image(*this / "masks/a.png");
  const Dataset dataset = read_all(path(), {});
  CHECK((dataset.format == "voc" && dataset.images.size() == 2));
  CHECK(count_warnings(dataset, "earlier.json", "--format coco") == 1);
  CHECK(count_warnings(dataset, "broken.csv", "--format tensorflow-csv") == 1);
  CHECK(count_warnings(dataset, "masks/a.png", "--format masks") == 1);
  CHECK(count_warnings(dataset, "export.ndjson", "NDJSON format") == 1);
}

TEST_CASE_FIXTURE(CocoFixture, "a label file without a reader is named in the error") {
  write("labels.json", "");
  CHECK_ERROR(read_all(path(), {}), "labels.json is empty");
  for (const char* name : {"export.ndjson", "export.jsonl", "export.json"}) {
    const Path file =
        write(name, "{\"type\":\"dataset\"}\n{\"file\":\"a.png\",\"annotations\":{}}\n");
    for (const Path& dataset_path : {path(), file}) {
      CHECK_ERROR(read_all(dataset_path, {}), name + std::string(": is in the NDJSON format"));
    }
    std::filesystem::remove(file);
  }
}

TEST_CASE_FIXTURE(DatasetFixture, "conversion writes one COCO file per named split") {
  for (const std::string stem : {"data/train/a", "data/val/b", "data/test/c"}) {
    add_image(stem + ".png");
    write(stem + ".xml", make_minimal_voc_xml("cat", 9, 9));
  }
  const SplitData data = read_every_split(*this / "data", {});
  write("out/cats.test.json", "");
  CHECK_ERROR(write_coco_splits(*this / "out/cats.json", data), "cats.test.json: already exists");
  std::filesystem::remove(*this / "out/cats.test.json");
  CHECK(std::filesystem::is_empty(*this / "out"));

  CHECK(write_coco_splits(*this / "out/cats.json", data) ==
        std::vector{*this / "out/cats.train.json", *this / "out/cats.val.json",
                    *this / "out/cats.test.json"});
  CHECK(get_image_stems(read_all(*this / "out/cats.train.json", {})) == Strings{"a"});
  CHECK(get_image_stems(read_splits(*this / "out", {}, {}).val) == Strings{"b"});
  CHECK(write_coco_splits(*this / "one.json", read_every_split(*this / "data/train", {})) ==
        std::vector{*this / "one.json"});
}

TEST_CASE_FIXTURE(CocoFixture,
                  "mutated COCO and VOC files yield valid boxes or an error with the path") {
  const std::string json = make_json({kBbox + R"(,"segmentation":[[2,2,8,2,8,6]],"iscrowd":0)",
                                      R"("segmentation":{"size":[100,100],"counts":[5,20,9975]})"});
  Random random(3);
  for (int trial = 0; trial < 300; ++trial) {
    const bool is_voc = trial % 2 == 0;
    const Path file = write(is_voc ? "a.xml" : "a.json",
                            mutate_bytes(is_voc ? make_voc_xml() : json, "09-e.,[\"<", random));
    const std::string message = get_error_message([&] {
      const Dataset dataset = read_evaluation_set(is_voc ? path() : file, {});
      for (const Box& box : get_annotation_boxes(dataset.images.at(0))) {
        CHECK((box.shorter_side() > 0 && clip(box, {100, 100}) == box));
      }
    });
    CHECK((message.empty() || message.contains(path().string())));
  }
}

TEST_CASE_FIXTURE(
    DatasetFixture,
    "mutated YOLO, LabelMe and VIA files yield valid boxes or an error with the path") {
  add_image("a.png");
  struct Seed {
    std::string format, file_name, text;
  };
  const std::vector<Seed> seeds{
      {"yolo", "a.txt", "0 0.5 0.25 0.25 0.125\n1 0.1 0.1 0.9 0.1 0.5 0.9\n"},
      {"labelme", "a.json",
       R"({"version":"5.4.1","shapes":[{"label":"cat","shape_type":"circle",)"
       R"("points":[[40,20],[43,24]],"group_id":null}],"imagePath":"..\\pics\\other.png"})"},
      {"via", "v.json", R"({"a":{"filename":"a.png","regions":[{"shape_attributes":
        {"name":"polygon","all_points_x":[0,8,0],"all_points_y":[0,0,6]}}]}})"}};
  Random random(5);
  for (int trial = 0; trial < 300; ++trial) {
    const Seed& seed = seeds[trial % 3];
    write(seed.file_name, mutate_bytes(seed.text, "09-e.,[\"{ ", random));
    const std::string message = get_error_message([&] {
      const Dataset dataset = read_dataset({.format = seed.format});
      for (const Box& box : get_annotation_boxes(dataset.images.at(0))) {
        CHECK((box.shorter_side() > 0 && clip(box, kDefaultSize) == box));
      }
    });
    CHECK_MESSAGE((message.empty() || message.contains(path().string())), message);
  }
}

TEST_CASE("the format of each real dataset is detected, and converts to COCO losslessly" *
          doctest::skip(get_real_data_directory().empty())) {
  const std::vector<std::tuple<std::string, std::string, Index>> datasets{
      {"pennfudan", "coco", 140},      {"bccd", "voc", 292},        {"lsp", "coco", 2200},
      {"cornell-rgbd", "cornell", 84}, {"jacquard", "jacquard", 3}, {"cornell-rgb", "cornell", 563},
      {"coco-tiny", "coco", 50},       {"yolo-seg", "yolo", 31},    {"yolo-pose", "yolo", 8},
      {"labelme", "labelme", 3}};
  for (const auto& [name, expected_format, expected_image_count] : datasets) {
    const Path path = get_real_data_directory() / name;
    const DatasetSummary summary = summarize_dataset(read_every_split(path, {}), {});
    CHECK(summary.format == expected_format);
    CHECK(summary.image_count() == expected_image_count);
    check_coco_round_trip(path);
  }
  CHECK(get_shared_skeleton(read_all(get_real_data_directory() / "yolo-pose", {}).categories) ==
        get_coco_skeleton());
}

TEST_CASE("real COCO and VOC datasets have the expected images, classes and keypoints" *
          doctest::skip(get_real_data_directory().empty())) {
  const Splits bccd = read_splits(get_real_data_directory() / "bccd", {}, {});
  CHECK(bccd.train.images.size() == 205);
  CHECK(bccd.val.images.size() == 87);
  CHECK(bccd.val.categories.size() == 3);
  const Dataset coco = read_evaluation_set(
      get_real_data_directory() / "coco-tiny/annotations/instances_val2017.json", {});
  CHECK(coco.images.size() == 50);
  CHECK(coco.problems.empty());
  for (const char* file : {"lsp/val.json", "coco-tiny/annotations/person_keypoints_val2017.json"}) {
    CHECK(read_evaluation_set(get_real_data_directory() / file, {}).has_keypoints());
  }
  const Dataset ground_truth =
      read_ground_truth(get_real_data_directory() / "coco-eval/keypoints/gt_dataset.json", {});
  CHECK(get_shared_skeleton(ground_truth.categories) == get_coco_skeleton());
}

}  // namespace
}  // namespace falconet
