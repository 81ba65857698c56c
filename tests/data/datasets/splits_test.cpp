// Predefined splits, the holdout and cross-validation folds.
#include "falconet/data/synthetic/shapes.h"
#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("the last token of a file or directory name denotes its split") {
  for (const char* name :
       {"Train", "train2017", "obj_train_data", "train_annotations.coco", "train_v2"}) {
    CHECK(parse_split_name(name) == Split::train);
  }
  for (const char* name : {"valid", "instances_Validation", "val_images"}) {
    CHECK(parse_split_name(name) == Split::val);
  }
  for (const char* name : {"test_tubes", "trainval", "train_val", "interval", "images", ""}) {
    CHECK(parse_split_name(name) == Split::none);
  }
  CHECK(find_split_in_path("images/test/train") == Split::test);
}

TEST_CASE_FIXTURE(CocoFixture, "the holdout depends only on file names") {
  const auto read_holdout = [&](const Path& subdirectory, bool reverse_order) {
    Strings file_names, annotations;
    for (int i = 1; i <= 10; ++i) {
      file_names.push_back(fmt::format("{}.png", reverse_order ? 11 - i : i));
      annotations.push_back(fmt::format("{},\"image_id\":{}", kBbox, i));
      write_gray_image(*this / subdirectory / file_names.back());
    }
    const std::string json = make_json(annotations, make_image_rows(file_names));
    return read_splits(write(subdirectory / "all.json", json), {}, {});
  };
  const Splits splits = read_holdout("original", false);
  CHECK(splits.held_out);
  CHECK(splits.train.images.size() == 8);
  CHECK(splits.val.images.size() == 2);
  for (const std::string& name : get_file_names(splits.val)) {
    CHECK_FALSE(get_file_names(splits.train).contains(name));
  }
  CHECK(get_file_names(read_holdout("moved/nested", true).val) == get_file_names(splits.val));
}

TEST_CASE_FIXTURE(CornellFixture,
                  "folds are balanced, group by object, and do not depend on the dataset path") {
  // Object k has 1 + k % 3 views: 24 images of 12 objects.
  std::string object_ids;
  for (int object = 0, image = 100; object < 12; ++object) {
    for (int view = 0; view <= object % 3; ++view, ++image) {
      add_scene(fmt::format("original/0{}/pcd{:04}", image % 2, image));
      object_ids += fmt::format("{:04} {} Thing pcdb_0002\r\n", image, object);
    }
  }
  write("original/z.txt", object_ids);
  const Dataset dataset = read_all(*this / "original", {});
  const Splits holdout = read_splits(*this / "original", std::nullopt, {});
  CHECK((holdout.held_out && holdout.val.images.size() == 5));
  CHECK_FALSE(has_object_in_both_splits(holdout));
  CHECK(holdout.train.problems.empty());

  std::filesystem::rename(*this / "original", *this / "moved");
  Dataset moved = read_all(*this / "moved/", {});
  std::ranges::reverse(moved.images);
  for (const SplitBy split_by : {SplitBy::image, SplitBy::object}) {
    std::set<std::string> val_names;
    for (int index = 0; index < 4; ++index) {
      const Splits splits = fold(dataset, index, 4, split_by);
      CHECK((splits.val.images.size() == 6 && splits.train.images.size() == 18));
      CHECK(get_file_names(splits.val) == get_file_names(fold(moved, index, 4, split_by).val));
      CHECK(has_object_in_both_splits(splits) == (split_by == SplitBy::image));
      val_names.merge(get_file_names(splits.val));
    }
    CHECK(val_names.size() == 24);
  }
  CHECK_ERROR(fold(dataset, 0, 13, SplitBy::object), "but the dataset has 12");
  CHECK_ERROR(fold(dataset, 4, 4, SplitBy::image), "fold index 4 is out of range");
  CHECK(fold(generate_shapes(6, 32, 0), 1, 3, SplitBy::image).val.images.size() == 2);

  std::filesystem::remove(*this / "moved/z.txt");
  CHECK_ERROR(fold(read_all(*this / "moved", {}), 0, 5, SplitBy::object), "--split image");
  CHECK(count_warnings(read_splits(*this / "moved", std::nullopt, {}).train, "moved",
                       "held out by image") == 1);
}

}  // namespace
}  // namespace falconet
