#include "falconet/data/formats/coco/coco_results.h"

#include "tests/support/data_fixtures.h"

namespace falconet {
namespace {

using namespace testing;

struct ResultFileFixture : TemporaryDirectory {
  static constexpr ImageSize kImageSize{20, 10};

  Dataset dataset{.source = "val.json",
                  .categories = {{1, "cat"}, {7, "dog"}},
                  .images = {{5, "images/a.jpg", "/data/images/a.jpg", kImageSize},
                             {6, "b.jpg", "/data/val/b.jpg", kImageSize}}};

  std::vector<std::vector<Prediction>> read_results(const std::string& json) const {
    return read_predictions(write("results.json", json), dataset);
  }

  /// Writes one row per file name, and returns the number of rows read back for each image.
  std::vector<std::size_t> count_rows_by_image(const std::vector<std::string>& file_names) const {
    std::vector<ImagePredictions> images;
    images.reserve(file_names.size());
    for (const std::string& name : file_names) images.push_back({name, {{0, 1, {0, 0, 1, 1}}}});
    write_predictions(*this / "named.json", images, dataset.categories);
    std::vector<std::size_t> row_counts;
    for (const auto& predictions : read_predictions(*this / "named.json", dataset)) {
      row_counts.push_back(predictions.size());
    }
    return row_counts;
  }
};

TEST_CASE_FIXTURE(ResultFileFixture, "boxes and masks round-trip through COCO result rows") {
  const Path file = *this / "out.json";
  const Rle mask = rle_from_runs(kImageSize, {3, 4, 193});
  write_predictions(file, {{"a.jpg", {{1, 0.25, {1.5, 2, 4, 6}, mask}}}, {"\xE9\".jpg", {{0, 1}}}},
                    dataset.categories);
  CHECK(read_file(file).contains(
      R"({"bbox":[1.5,2.0,2.5,4.0],"category":"dog","category_id":7,"file_name":"a.jpg",)"
      R"("score":0.25,"segmentation":{"counts":"34Q6","size":[10,20]}})"));
  const Prediction parsed = read_predictions(file, dataset)[0].at(0);
  CHECK(parsed.label == 1);
  CHECK(parsed.box == Box{1.5, 2, 4, 6});
  CHECK(parsed.mask == mask);
  CHECK_FALSE(parsed.area.has_value());
  CHECK(count_rows_by_image({}) == std::vector<std::size_t>{0, 0});
  CHECK_ERROR(write_predictions(file, {{"a.jpg", {{2}}}}, dataset.categories), "label 2");
}

TEST_CASE_FIXTURE(ResultFileFixture,
                  "keypoints round-trip, and a row with only keypoints gets their bounding box") {
  dataset.categories[0].skeleton.names = {"nose", "tail"};
  const Pose keypoints{{{1.5, 2}}, {{7, -1}}};
  const Path file = *this / "out.json";
  write_predictions(file, {{"a.jpg", {{.box = {0, 0, 9, 9}, .joints = keypoints}}}},
                    dataset.categories);
  CHECK(read_file(file).contains(R"("keypoints":[1.5,2.0,2,7.0,-1.0,2])"));
  CHECK(read_predictions(file, dataset)[0].at(0).joints == keypoints);

  const Prediction keypoints_only =
      read_results(
          R"([{"image_id":5,"category_id":1,"score":1,"keypoints":[1.5,2,0,7,-1,0.3]}])")[0]
          .at(0);
  CHECK(keypoints_only.joints == keypoints);
  CHECK(keypoints_only.box == Box{1.5, -1, 7, 2});
  CHECK_ERROR(read_results(R"([{"image_id":5,"category_id":1,"score":1,"keypoints":[1,2,3]}])"),
              "keypoints must be 6 numbers");
}

TEST_CASE_FIXTURE(ResultFileFixture, "result rows match images by the longest file name suffix") {
  using Counts = std::vector<std::size_t>;
  CHECK(count_rows_by_image({"a.jpg", "other.jpg", "xb.jpg", "train/a.jpg"}) == Counts{1, 0});
  CHECK(count_rows_by_image({"C:\\x\\images\\a.jpg", "train/b.jpg", "val/b.jpg"}) == Counts{1, 1});
  CHECK_ERROR(count_rows_by_image({"x/b.jpg", "y/b.jpg"}), "both \"x/b.jpg\" and \"y/b.jpg\"");
  CHECK_ERROR(count_rows_by_image({"other.jpg"}), "no row matches an image of val.json");
  dataset.images.push_back({7, "more/a.jpg", "", kImageSize});
  CHECK_ERROR(count_rows_by_image({"a.jpg"}), "could be images/a.jpg or more/a.jpg");
}

TEST_CASE_FIXTURE(ResultFileFixture,
                  "a result row may omit bbox, and category takes priority over category_id") {
  const Prediction row =
      read_results(R"([{"image_id":6,"category_id":1,"category":"dog","score":0.5,
      "segmentation":{"size":[10,20],"counts":[0,1,10,1,188]}}])")[1]
          .at(0);
  CHECK(row.label == 1);
  CHECK(row.box == Box{0, 0, 2, 2});
  CHECK(row.area == 2);
}

TEST_CASE_FIXTURE(ResultFileFixture, "malformed result files are rejected") {
  CHECK_ERROR(read_results("{}"), "results.json: results must be an array");
  CHECK_ERROR(read_results("[3]"), "[0]: must be an object");
  CHECK_ERROR(read_results("[{}]"), "neither image_id nor file_name");
  CHECK_ERROR(read_results(R"([{"image_id":9}])"), "val.json has no image with id 9");
  CHECK_ERROR(read_results(R"([{"image_id":5,"category_id":2}])"), "no row matches a class");
  CHECK_ERROR(read_results(R"([{"image_id":5,"category_id":1}])"), "neither bbox nor segmentation");
  CHECK_ERROR(read_results(R"([{"image_id":5,"category_id":1,"bbox":[0,0,1,1]}])"),
              "has no \"score\"");
  CHECK_ERROR(read_results(R"([{"image_id":5,"category_id":1,"score":1,
                        "segmentation":{"size":[2,2],"counts":"4"}}])"),
              "the mask is 2 x 2, but images/a.jpg is 20 x 10");
}

TEST_CASE_FIXTURE(ResultFileFixture, "Ultralytics' rows identify images by stem") {
  dataset.format = "yolo";
  dataset.categories = {{0, "cat"}, {1, "dog"}};
  dataset.images = {{1, "images/002.jpg"}, {2, "images/1.jpg"}, {3, "images/a.jpg"}};
  using Match = std::pair<Index, int>;  // (image index, label)
  const auto match_row = [&](std::string_view keys) {
    const auto results = read_results(fmt::format(R"([{{{},"bbox":[0,0,1,1],"score":1}}])", keys));
    const auto image = std::ranges::find(results, 1U, [](const auto& rows) { return rows.size(); });
    return Match(image - results.begin(), image->at(0).label);
  };
  CHECK(match_row(R"("image_id":"a","category_id":2)") == Match{2, 1});
  CHECK(match_row(R"("image_id":2,"category_id":0)") == Match{0, 0});
  CHECK(match_row(R"("image_id":1,"file_name":"1.jpg","category_id":2)") == Match{1, 1});
  CHECK(match_row(R"("image_id":3,"category_id":1)") == Match{2, 1});
  CHECK_ERROR(match_row(R"("image_id":"a","category_id":1)"), "or the index plus 1");
  dataset.format = "coco";
  CHECK(match_row(R"("image_id":1,"category_id":1)") == Match{0, 1});
}

}  // namespace
}  // namespace falconet
