#include "falconet/data/formats/coco/coco_results.h"
#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

/// A COCO file with one box in a.png. `extra_fields` is appended to the annotation.
std::string make_single_box_coco(std::string_view extra_fields = "") {
  return fmt::format(
      R"({{"images":[{{"id":1,"file_name":"a.png"}}],"categories":[{{"id":3,"name":"cat"}}],
           "annotations":[{{"image_id":1,"category_id":3,"bbox":[1,2,30,20]{}}}]}})",
      extra_fields);
}

TEST_CASE_FIXTURE(CocoFixture, "COCO polygons with fewer than 3 vertices are dropped") {
  const Dataset dataset = read_json(make_json({R"("segmentation":[[1,1,5,5],[],[2,2,8,2,8,6,2,6]])",
                                               kBbox + R"(,"segmentation":[[]],"area":7)"}));
  const std::vector<Annotation>& annotations = dataset.images[0].annotations;
  CHECK(annotations[0].box == Box{2, 2, 8, 6});
  CHECK(annotations[0].area == 24);
  CHECK_FALSE(annotations[1].segmentation.has_value());
  CHECK(annotations[1].area == 7);
  CHECK(dataset.has_masks());
  CHECK(count_warnings(dataset, "data.json", "a.png has 1 polygon(s)") == 1);
  CHECK(dataset.problems.size() == 1);
}

TEST_CASE_FIXTURE(CocoFixture, "COCO RLE counts are an array or a string, of the image's size") {
  write_gray_image(*this / "a.png", {10, 9});
  const auto read_rle = [&](std::string_view size, std::string_view counts) {
    return read_json(
        make_json({fmt::format(R"("segmentation":{{"size":{},"counts":{}}})", size, counts)},
                  make_image_rows({"a.png"})));
  };
  CHECK(read_rle("[9,10]", "[6,1,40,4,5,4,5,4,21]").images[0].annotations[0].area == 13);
  CHECK(read_rle("[9,10]", "\"61X13mN000`0\"").images[0].annotations[0].area == 13);
  CHECK_ERROR(read_rle("[9,10]", "[6,1]"), "data.json: annotations[0]: the RLE's runs sum to 7");
  CHECK_ERROR(read_rle("[1e9,1e9]", "[1]"), "exceeds the limit");
  CHECK(count_warnings(read_rle("[2,2]", "[0,4]"), "a.png", "the mask is dropped") == 1);
}

TEST_CASE_FIXTURE(CocoFixture, "COCO accepts Windows paths, a byte order mark and quoted numbers") {
  write_gray_image(*this / "val2017/my café/b.JPG");
  for (const char* name : {R"(my café\\b.JPG)", R"(D:\\work\\my café\\b.JPG)"}) {
    const std::string json = make_json(
        {R"("image_id":"1","category_id":1.0,"bbox":["10",20,3e1,40.0],"segmentation":null)"},
        make_image_rows({name}));
    const Dataset dataset = read_evaluation_set(
        write("annotations/instances_val2017.json", "\xEF\xBB\xBF\r\n" + json + "\r\n\r\n"), {});
    CHECK(dataset.images[0].path == *this / "val2017/my café/b.JPG");
    CHECK(get_annotation_boxes(dataset.images[0]) == std::vector<Box>{{10, 20, 40, 60}});
    CHECK(dataset.problems.empty());
  }
}

TEST_CASE_FIXTURE(CocoFixture, "malformed COCO is rejected with the row and the cause") {
  CHECK_ERROR(read_json(""), "data.json: not valid JSON");
  CHECK_ERROR(read_json("[]"), "not COCO annotations");
  CHECK_ERROR(read_json(make_json({R"("bbox":[NaN,0,1,1])"})), "not valid JSON");
  CHECK_ERROR(read_json(make_json({R"("bbox":[1e999,0,1,1])"})), "not valid JSON");
  CHECK_ERROR(read_json(make_json({kBbox, R"("bbox":[1e300,0,1,1])"})),
              "annotations[1]: bbox has the coordinate 1e+300");
  CHECK_ERROR(read_json(make_json({R"("bbox":["nan",0,1,1])"})), "not a number");
  CHECK_ERROR(read_json(make_json({R"("bbox":[1,2,3])"})), "bbox must be four numbers");
  CHECK_ERROR(read_json(make_json({R"("segmentation":5)"})), "an RLE or an array of polygons");
  CHECK_ERROR(read_json(make_json({R"("image_id":1e30)"})), "image_id must be an integer");
  CHECK_ERROR(read_json(make_json({}, R"({"id":1},{"id":1})")), "images[1]: duplicate image id 1");
  CHECK_ERROR(read_json(make_json({}, R"({"id":1,"width":-4,"height":3})")),
              "-4 x 3 must be positive");
  CHECK_ERROR(read_json(make_json({}, kImageRow, R"({"id":1})")), "categories[0]: has no \"name\"");
  const std::string nested = std::string(100'000, '[') + std::string(100'000, ']');
  CHECK_ERROR(read_json(make_json({"\"segmentation\":[[" + nested + ",0,0,0,0,0]]"})),
              "limit of 1024 levels");
  CHECK_ERROR(read_json(make_json({kBbox}) + make_json({kBbox})), "trailing content");
}

TEST_CASE_FIXTURE(CocoFixture, "COCO keypoints are read with their names, edges and OKS sigmas") {
  const std::string json = make_json(
      {kBbox + R"(,"keypoints":[11,21,2,12,22,1,5,5,0])", R"("keypoints":[1,2,2,9,8,2,0,0,0])",
       kBbox + R"(,"keypoints":[1,2,2])", kBbox + R"(,"keypoints":[1,2,2,140,2,2,0,0,0])"},
      kImageRow,
      R"({"id":1,"name":"cat","keypoints":["nose","tail","paw"],"skeleton":[[1,2],[2,9]]})");
  const Dataset dataset = read_json(json);
  const std::vector<Annotation>& annotations = dataset.images[0].annotations;
  CHECK(dataset.format == "coco");
  CHECK(dataset.categories[0].skeleton ==
        Skeleton{{"nose", "tail", "paw"}, {{0, 1}}, {0.026, 0.079, 0.079}});
  CHECK(annotations[0].pose ==
        Pose{{{11, 21}}, {{12, 22}, Visibility::occluded}, {{}, Visibility::unlabeled}});
  CHECK(annotations[1].box == Box{1, 2, 9, 8});
  CHECK(annotations[2].pose.empty());
  CHECK_FALSE(annotations[3].pose[1].is_labeled());
  CHECK(count_warnings(dataset, "data.json", "has 1 keypoint(s), but its category has 3") == 1);
  CHECK(count_warnings(dataset, "a.png", "1 keypoint(s) outside") == 1);
  CHECK(read_json(json, {.oks_sigmas = {1, 2, 3}}).categories[0].skeleton.oks_sigmas[2] == 3);
  CHECK_ERROR(read_json(json, {.oks_sigmas = {1}}), "data.spreads has 1 OKS sigma(s)");
  CHECK_ERROR(require_labels(dataset, Task::masks, "m"),
              "needs masks, but the dataset has boxes and joints");
  CHECK_ERROR(require_labels(read_json(make_json({kBbox})), Task::keypoints, "m"),
              "m needs joints");
}

TEST_CASE_FIXTURE(DatasetFixture, "Roboflow's COCO export is read without its project category") {
  for (const std::string split : {"train", "valid", "test"}) {
    add_image(split + "/a.png");
    std::string json = make_single_box_coco();
    json.replace(json.find(R"({"id":3)"), 1,
                 R"({"id":0,"name":"cat","supercategory":"none"},{"supercategory":"cat",)");
    write(split + "/_annotations.coco.json", json);
  }
  write("runs/config.json", R"({"model":"yolo"})");
  const Splits splits = read_train_val();
  CHECK(splits.train.categories == std::vector<Category>{{3, "cat"}});
  CHECK((splits.train.images.size() == 1 && splits.val.images.at(0).path == *this / "valid/a.png"));
  CHECK(splits.val.problems.empty());
  check_coco_round_trip(path());

  std::filesystem::remove_all(*this / "train");
  std::filesystem::remove_all(*this / "valid");
  CHECK_ERROR(read_train_val(), "has only a test split");
  CHECK_ERROR(read_splits(*this / "test", path(), {}), "has only a test split");
  CHECK(read_evaluation_set(path(), {}).images.size() == 1);
}

TEST_CASE_FIXTURE(DatasetFixture, "the task selects among the files of CVAT's COCO export") {
  add_image("images/default/a.png");
  write("annotations/instances_default.json", make_single_box_coco());
  write("annotations/person_keypoints_default.json",
        make_single_box_coco(R"(,"keypoints":[5,5,2])"));
  write("annotations/captions_default.json", R"({"images":[],"categories":[],"annotations":[{}]})");
  CHECK_FALSE(read_dataset().has_keypoints());
  CHECK(read_dataset({.task = Task::keypoints}).has_keypoints());
  add_image("images/more/a.png");
  write("annotations/instances_more.json", make_single_box_coco());
  CHECK((read_dataset().images.at(0).id == 1 && read_dataset().images.at(1).id == 2));
  write("annotations/copy_more.json", make_single_box_coco());
  CHECK_ERROR(read_dataset(), "pass only one of the files");
}

TEST_CASE_FIXTURE(CocoFixture, "CVAT's attributes change the meaning of iscrowd and bbox") {
  const std::string rle = R"("iscrowd":1,"segmentation":{"size":[100,100],"counts":[0,5,9995]})";
  const Dataset dataset = read_json(make_json({
      rle,
      rle + R"(,"attributes":{"occluded":false,"rotation":90})",
      kBbox + R"(,"segmentation":[],"attributes":{"rotation":90.0})",
      R"("bbox":[40,40,20,20],"attributes":{"rotation":"45"})",
      kBbox + R"(,"attributes":{"rotation":"left"})",
  }));
  const std::vector<Annotation>& annotations = dataset.images[0].annotations;
  CHECK(annotations.at(0).crowd);
  CHECK((!annotations.at(1).crowd && annotations[1].box == Box{0, 0, 1, 5}));
  check_box_close(annotations.at(2).box, {5, 25, 45, 55});
  const double radius = 10 * std::numbers::sqrt2;
  check_box_close(annotations.at(3).box, {50 - radius, 50 - radius, 50 + radius, 50 + radius});
  CHECK(annotations.at(4).box == Box{10, 20, 40, 60});
}

TEST_CASE_FIXTURE(CocoFixture, "COCO string ids get integers that no other row has") {
  write_gray_image(*this / "b.png");
  const std::string images = R"({"id":"f-9","file_name":"a.png"},{"id":1,"file_name":"b.png"})";
  const Dataset dataset = read_json(
      make_json({kBbox + R"(,"image_id":"f-9","category_id":"z")",
                 kBbox + R"(,"image_id":"1","category_id":"y")", kBbox + R"(,"image_id":"f-8")"},
                images, R"({"id":"z","name":"cat"},{"id":"y","name":"dog"})"));
  CHECK(dataset.categories == std::vector<Category>{{1, "cat"}, {2, "dog"}});
  CHECK((dataset.images.at(0).id == 2 && dataset.images[0].string_id == "f-9"));
  CHECK((dataset.images.at(1).id == 1 && dataset.images[1].string_id.empty()));
  CHECK(dataset.images[0].annotations.at(0).label == 0);
  CHECK(dataset.images[1].annotations.at(0).label == 1);
  CHECK(count_warnings(dataset, "data.json", R"(unknown image_id "f-8")") == 1);
  const Path results =
      write("results.json", R"([{"image_id":"f-9","category_id":1,"score":1,)" + kBbox + "}]");
  CHECK(read_predictions(results, dataset).at(0).size() == 1);
  CHECK_ERROR(read_json(make_json({}, R"({"id":"x"},{"id":"x"})")), R"(duplicate image id "x")");
}

TEST_CASE_FIXTURE(CocoFixture, "a COCO annotation without a category or an image is dropped") {
  const Dataset dataset =
      read_json(make_json({kBbox, kBbox + R"(,"category_id":null)",
                           kBbox + R"(,"old_category_id":1)", kBbox + R"(,"image_id":null)"}));
  CHECK(dataset.images[0].annotations.size() == 1);
  CHECK(count_warnings(dataset, "data.json", "of a.png has no category_id") == 2);
  CHECK(count_warnings(dataset, "data.json", "has no image_id") == 1);
}

TEST_CASE_FIXTURE(DatasetFixture, "the images that no COCO file lists are counted") {
  for (const char* name : {"a.png", "b.png", "c.png", "a_mask.png"}) add_image(name);
  const Path file = write("labels.json", make_single_box_coco());
  CHECK(count_warnings(read_dataset(), "b.png", "2 image(s)") == 1);
  CHECK(count_warnings(read_all(file, {}), "b.png", "2 image(s)") == 1);
  // The other images may belong to another split.
  CHECK(read_all(write("train.json", make_single_box_coco()), {}).problems.empty());
}

TEST_CASE_FIXTURE(DatasetFixture, "an empty or UTF-16 file next to COCO files is reported") {
  add_image("a.png");
  write("train.json", make_single_box_coco());
  write("val.json", "\n");
  write("test.json", std::string("\xFF\xFE{\0}\0", 6));
  CHECK(count_warnings(read_dataset(), "val.json", "is empty") == 1);
  CHECK(count_warnings(read_dataset(), "test.json", "is not JSON in UTF-8") == 1);
}

}  // namespace
}  // namespace falconet
