#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

struct YoloFixture : DatasetFixture {
  static inline const std::string kBoxRow = "0 0.5 0.25 0.25 0.125\n";

  /// In `directory_pattern`, {} stands for "images" or "labels".
  void add_sample(const std::string& directory_pattern, const std::string& stem,
                  const std::string& rows = kBoxRow) {
    add_image(fmt::format(fmt::runtime(directory_pattern), "images") + stem + ".png");
    write(fmt::format(fmt::runtime(directory_pattern), "labels") + stem + ".txt", rows);
  }
};

TEST_CASE_FIXTURE(YoloFixture, "YOLO boxes and polygons are normalized by the image size") {
  add_sample("{}/", "my café",
             "\xEF\xBB\xBF"
             "7\t0.5 0.25 0.25 0.125 0.9\r\n\r\n2.0 0 0 0.5 0 0.5 1\r\n");
  const Dataset dataset = read_dataset();
  const std::vector<Annotation>& annotations = dataset.images.at(0).annotations;
  CHECK(dataset.format == "yolo");
  CHECK(dataset.categories == std::vector<Category>{{2, "class_2"}, {7, "class_7"}});
  CHECK((annotations.at(0).label == 1 && annotations[0].box == Box{30, 7.5, 50, 12.5}));
  CHECK((annotations.at(1).box == Box{0, 0, 40, 40} && annotations[1].area == 800));
  CHECK(annotations[1].segmentation ==
        Segmentation{std::vector<Polygon>{{{0, 0}, {40, 0}, {40, 40}}}});
  CHECK(dataset.problems.empty());
  check_coco_round_trip(path());
}

TEST_CASE_FIXTURE(YoloFixture, "invalid YOLO rows and unpaired files produce warnings") {
  add_sample("{}/", "good");
  add_sample("{}/", "empty", "");
  add_sample("{}/", "partial", kBoxRow + "5 0.5 0.5 0.1 0.1\n0 0.5 0.5 0.1\n");
  add_sample("{}/", "commas", "0 0,1 0,1 0,1 0,1");
  add_sample("{}/", "pixels", "0 40 20 10 10");
  add_sample("{}/", "corrupt");
  write("images/corrupt.png", "");
  add_image("images/background.JPG");
  add_image("runs/visualization.jpg");
  write("labels/orphan.txt", kBoxRow);
  write("labels/._good.txt", "x");
  write("images/.DS_Store", "x");
  write("labels/classes.txt", "traffic light\r\n");
  const Dataset dataset = read_dataset();
  CHECK(get_image_stems(dataset) == Strings{"background", "empty", "good", "partial"});
  CHECK(get_category_names(dataset) == Strings{"traffic light"});
  CHECK(count_warnings(dataset, "orphan.txt", "has no matching image") == 1);
  CHECK(count_warnings(dataset, "background.JPG", "(1 image(s) in total)") == 1);
  CHECK(count_warnings(dataset, "partial.txt", "dropped 2 of 3 rows, the first at line 2") == 1);
  CHECK(count_warnings(dataset, "commas.txt", "decimal separator") == 1);
  CHECK(count_warnings(dataset, "pixels.txt", "fractions") == 1);
  CHECK(count_warnings(dataset, "corrupt.png", "is empty") == 1);
  CHECK(count_warnings(dataset, "visualization.jpg", "without label files; ignored") == 1);
  CHECK(dataset.problems.size() == 7);
  write("labels/classes.txt", "caf\xE9");
  CHECK_ERROR(read_dataset(), "classes.txt: the text is not UTF-8");
}

TEST_CASE_FIXTURE(YoloFixture, "YOLO keypoints are inferred from visibility flags or kpt_shape") {
  add_sample("{}/", "a", "0 0.5 0.5 0.5 0.5 0.25 0.5 2 0 0 0 0.5 0.25 1\n");
  Dataset dataset = read_dataset();
  CHECK(dataset.images[0].annotations.at(0).pose ==
        Pose{{{20, 20}}, {{}, Visibility::unlabeled}, {{40, 10}, Visibility::occluded}});
  CHECK(dataset.images[0].annotations[0].area == doctest::Approx(0.53 * 800));
  check_coco_round_trip(path());

  write("labels/a.txt", "0 0.5 0.5 0.5 0.5 0.25 0.5 -1 -1 0.5 0.25\n");
  CHECK(read_dataset().has_masks());
  const std::string yaml = "names: [cat]\nkpt_shape: [3, 2]\n";
  write("data.yaml", yaml + "flip_idx: [2, 1, 0]");
  dataset = read_dataset();
  CHECK(dataset.images[0].annotations.at(0).pose ==
        Pose{{{20, 20}}, {{}, Visibility::unlabeled}, {{40, 10}}});
  CHECK(get_flip_indices(dataset.categories[0].skeleton.names) == std::vector{2, 1, 0});
  write("data.yaml", yaml + "kpt_names:\n  0: [ear, eye, paw]");
  CHECK(read_dataset().categories[0].skeleton.names == Strings{"ear", "eye", "paw"});
}

TEST_CASE_FIXTURE(YoloFixture, "data.yaml's relative, stale and Windows paths are resolved") {
  add_sample("train/{}/", "a");
  add_sample("valid/{}/", "b", "1" + kBoxRow.substr(1));
  add_sample("test/{}/", "c");
  write("one.txt", "./train/images/a.png\n");
  write("two.txt", "data\\valid\\images\\b.png\r\n");
  for (const std::string split_paths :
       {"train: ../train/images\nval: ../valid/images\ntest: ../test/images", "",
        "path: /content/ds\ntrain: [train/images]\nval: C:\\ds\\valid\\images\ntest:",
        "path: ./\ntrain: one.txt\nval: two.txt"}) {
    CAPTURE(split_paths);
    write("data.yaml", "\xEF\xBB\xBFnames:\r\n  1: no\r\n  0: cat\r\n" + split_paths);
    for (const Path& dataset_path : {path(), *this / "data.yaml"}) {
      const Splits splits = read_splits(dataset_path, {}, {});
      CHECK(get_image_stems(splits.train) == Strings{"a"});
      CHECK(get_image_stems(splits.val) == Strings{"b"});
      CHECK(splits.train.categories == std::vector<Category>{{0, "cat"}, {1, "no"}});
      CHECK(splits.train.problems.empty());
      CHECK(count_warnings(splits.val, "", "no training instances: no") == 1);
    }
  }
  CHECK(get_category_names(read_evaluation_set(*this / "test", {})) == Strings{"cat", "no"});
  CHECK(get_image_stems(read_evaluation_set(path(), {.eval_split = "test"})) == Strings{"c"});
  CHECK(get_image_stems(read_dataset()) == Strings{"a", "b"});
  write("data.yaml", "names: [a\n");
  CHECK_ERROR(read_dataset(), "data.yaml: yaml-cpp: error at line");
  write("data.yaml", "nc: 999999999");
  CHECK_ERROR(read_dataset(), "limit");
  write("data.yaml", "names: " + std::string(100'000, '['));
  CHECK_ERROR(read_dataset(), "data.yaml: ");
}

TEST_CASE_FIXTURE(YoloFixture, "a holdout replaces a val split that is missing or equals train") {
  for (const char* stem : {"a", "b", "c"}) add_sample("{}/", stem);
  write("data.yaml", "nc: 1\ntrain: images\nval: images");
  CHECK(read_train_val().held_out);
  CHECK(count_warnings(read_train_val().train, "", "contains all training images") == 1);
  write("data.yaml", "nc: 1\ntrain: images\nval: ../valid/images");
  CHECK(read_train_val().held_out);
  CHECK(count_warnings(read_train_val().train, "data.yaml", "does not exist") == 1);
}

TEST_CASE_FIXTURE(YoloFixture, "CVAT's YOLO 1.1 export has label files next to the images") {
  add_sample("obj_train_data/", "a");
  add_sample("obj_valid_data/", "b");
  write("obj.names", "cat\ndog\n");
  write("train.txt", "data/obj_train_data/a.png\n");
  const Splits splits = read_train_val();
  CHECK(get_image_stems(splits.train) == Strings{"a"});
  CHECK(get_image_stems(splits.val) == Strings{"b"});
  CHECK(get_category_names(splits.val) == Strings{"cat", "dog"});
  CHECK(splits.train.problems.empty());
}

TEST_CASE_FIXTURE(YoloFixture, "YOLO labels are paired in any directory, but never by a guess") {
  add_image("pictures/a.png");
  write("boxes/b.txt", kBoxRow);
  CHECK_ERROR(read_dataset(), "b.txt: has no matching image");
  write("boxes/a.txt", kBoxRow);
  write("boxes/labels.txt", "cat\n");
  add_image("unlabeled/c.png");
  write("runs/detect/predict/labels/c.txt", kBoxRow);
  CHECK(get_image_stems(read_dataset()) == Strings{"a"});
  CHECK(get_category_names(read_dataset()) == Strings{"cat"});
  write("old_boxes/a.txt", kBoxRow);
  add_image("pictures/b.png");
  CHECK(get_image_stems(read_dataset()) == Strings{"b"});
  CHECK(count_warnings(read_dataset(), "old_boxes/a.txt", "is ambiguous") == 1);
}

TEST_CASE_FIXTURE(YoloFixture, "a YOLO split may list stems, stale absolute paths or images") {
  for (const char* stem : {"a", "b.1", "c"}) add_sample("{}/", stem);
  const auto check_splits = [&](const Path& dataset_path) {
    const Splits splits = read_splits(dataset_path, {}, {});
    CHECK(get_image_stems(splits.train) == Strings{"a", "c"});
    CHECK(get_image_stems(splits.val) == Strings{"b.1"});
    CHECK(splits.train.problems.empty());
  };
  write("lists/train.txt", "a\nc\n");
  write("lists/val.txt", "b.1\n");
  check_splits(path());
  write("lists/val.txt", "/old/images/b.1.png\n");
  check_splits(write("lists/data.yaml", "nc: 1\ntrain: /old/lists/train.txt\nval: val.txt"));
  check_splits(
      write("data.yaml", "nc: 1\ntrain: [images/a.png, images/c.png]\nval: images/b.1.png"));
}

TEST_CASE_FIXTURE(YoloFixture, "data.yaml's path takes precedence over the file's directory") {
  for (const std::string root : {"project", "project/v2", "current"}) {
    add_sample(root + "/{}/train/", Path(root).filename());
  }
  const auto read_stems = [&](const std::string& root, const Path& data) {
    write("project/data.yaml", "nc: 1\ntrain: images/train\npath: " + root);
    return get_image_stems(read_all(*this / data, {}));
  };
  CHECK(read_stems("v2", "project/data.yaml") == Strings{"v2"});
  CHECK(read_stems("v2", "project") == Strings{"v2"});
  CHECK(read_stems(*this / "current", "project/data.yaml") == Strings{"current"});
  CHECK(read_stems(*this / "current", "project") == Strings{"project"});
  CHECK(read_stems("/missing/root", "project/data.yaml") == Strings{"project"});
}

TEST_CASE_FIXTURE(YoloFixture, "an image that is listed by its absolute path counts once") {
  for (const char* stem : {"a", "b"}) add_sample("{}/", stem);
  write("test.txt", std::filesystem::canonical(*this / "images/b.png").string());
  const Dataset dataset = read_all(std::filesystem::relative(path()), {});
  CHECK(get_image_stems(dataset) == Strings{"a"});
  CHECK(dataset.problems.empty());
}

TEST_CASE_FIXTURE(YoloFixture, "the directories of the label files define splits too") {
  for (const std::string split : {"train", "val", "test"}) {
    add_image("images/" + split + "_a.png");
    write(fmt::format("labels/{0}/{0}_a.txt", split), kBoxRow);
  }
  CHECK(get_image_stems(read_train_val().train) == Strings{"train_a"});
  CHECK(get_image_stems(read_train_val().val) == Strings{"val_a"});
}

TEST_CASE_FIXTURE(YoloFixture, "obj.data names the class list and the validation list") {
  for (const char* stem : {"a", "b"}) add_sample("obj/", stem);
  write("coco.names", "person\n");
  write("pets.names", "cat\n");
  CHECK_ERROR(read_dataset(), "list different class names");
  write("train.txt", "data/obj/a.png\n");
  write("test.txt", "data/obj/b.png\n");
  write("obj.data", "train = data/train.txt\r\nvalid=data/test.txt\r\nnames = data/pets.names");
  CHECK(get_category_names(read_dataset()) == Strings{"cat"});
  CHECK(get_image_stems(read_train_val().val) == Strings{"b"});
  CHECK_FALSE(read_every_split(path(), {}).contains(Split::test));
}

TEST_CASE_FIXTURE(YoloFixture, "each directory's rows index its own class list") {
  for (const std::string day : {"day1", "day2", "day3", "day4"}) add_sample(day + "/{}/", day);
  write("day1/labels/classes.txt", "cat\ndog\n");
  write("day2/classes.txt", "dog\ncat\n");
  write("day3/obj.names", "bird\n");
  const Dataset dataset = read_dataset();
  Strings names;
  for (const ImageRecord& image : dataset.images) {
    names.push_back(dataset.categories[image.annotations.at(0).label].name);
  }
  CHECK(names == Strings{"cat", "dog", "bird"});
  CHECK(count_warnings(dataset, "day4.txt", "has no class list") == 1);
}

TEST_CASE_FIXTURE(YoloFixture, "track ids and duplicate rows do not become geometry") {
  add_sample("{}/", "a", kBoxRow + kBoxRow + "0 0 0 0.5 0 0.5 1 0 1 7\n0 0.5 0.5 0.5 0.5 0.9 12\n");
  const Dataset dataset = read_dataset();
  CHECK(get_annotation_boxes(dataset.images.at(0)) ==
        std::vector<Box>{{30, 7.5, 50, 12.5}, {0, 0, 40, 40}, {20, 10, 60, 30}});
  CHECK(count_warnings(dataset, "a.txt", "dropped 1 duplicate row(s)") == 1);
}

TEST_CASE_FIXTURE(YoloFixture, "flip_idx defines the pairs, and only persons get COCO's names") {
  const auto read_names = [&](int keypoint_count, const std::string& yaml) {
    std::string row = "0 0.5 0.5 0.5 0.5";
    for (int k = 0; k < keypoint_count; ++k) row += " 0.5 0.5 2";
    add_sample("{}/", "a", row);
    write("data.yaml", fmt::format("kpt_shape: [{}, 3]\n{}", keypoint_count, yaml));
    return read_dataset().categories.at(0).skeleton.names;
  };
  const std::string car = "names: [car]\nkpt_names: {0: [left_door, right_door, FL, FR]}\n";
  CHECK(read_names(4, car + "flip_idx: [1, 0, 3, 2]") ==
        Strings{"left_door", "right_door", "left_FL/FR", "right_FL/FR"});
  CHECK(get_flip_indices(read_names(4, car + "flip_idx: [2, 3, 0, 1]")) == std::vector{2, 3, 0, 1});
  CHECK(read_names(4, car + "flip_idx: [1, 2, 3, 9]").at(2) == "FL");
  CHECK(count_warnings(read_dataset(), "data.yaml", "flip_idx must list") == 1);
  CHECK(read_names(17, "names: [Person]").at(0) == "nose");
  CHECK(read_names(17, "names: [zebra]").at(0) == "joint_1");
}

TEST_CASE_FIXTURE(YoloFixture, "a dataset of mostly background images produces a warning") {
  add_sample("{}/", "a");
  add_sample("{}/", "b", "");
  CHECK(read_dataset().problems.empty());
  add_sample("{}/", "c", "");
  CHECK(count_warnings(read_dataset(), "b.png", "2 of 3 images") == 1);
}

}  // namespace
}  // namespace falconet
