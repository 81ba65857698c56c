#include <fmt/ranges.h>

#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

std::string make_studio_result(std::string_view id, std::string_view type, std::string_view value,
                               ImageSize size = DatasetFixture::kDefaultSize) {
  return fmt::format(R"({{"id":"{}","type":"{}","from_name":"label","original_width":{},)"
                     R"("original_height":{},"value":{{{}}}}})",
                     id, type, size.width, size.height, value);
}

std::string make_studio_task(std::string_view url, const Strings& results,
                             bool was_cancelled = false) {
  return fmt::format(
      R"({{"annotations":[{{"was_cancelled":{},"result":[{}]}}],"data":{{"photo":"{}"}}}})",
      was_cancelled, join_strings(results, ","), url);
}

const std::string kStudioRectangle = R"("x":50,"y":25,"width":10,"height":50)";

TEST_CASE_FIXTURE(DatasetFixture, "Label Studio regions are percentages of the image size") {
  add_image("images/a.png");
  const Strings results{
      make_studio_result("r", "rectanglelabels",
                         kStudioRectangle + R"(,"rotation":90,"rectanglelabels":["cat"])"),
      make_studio_result("p", "polygon", R"("points":[[0,0],[10,0],[0,20]])"),
      make_studio_result("p", "labels", R"("points":[[0,0],[10,0],[0,20]],"labels":["dog"])"),
      make_studio_result("e", "ellipselabels",
                         R"("x":75,"y":50,"radiusX":10,"radiusY":10,"ellipselabels":["dog"])"),
      make_studio_result("k", "keypointlabels", R"("x":30,"y":30,"keypointlabels":["nose"])"),
      R"({"id":"c","type":"choices","value":{"choices":["indoors"]}})"};
  const Path file =
      write("export.json", "[" + make_studio_task("/data/upload/3/0a1b2c3d-a.png", results) + "]");
  for (const Path& dataset_path : {path(), file}) {
    const Dataset dataset = read_all(dataset_path, {});
    CHECK((dataset.format == "label-studio" && dataset.problems.empty()));
    CHECK(get_category_names(dataset) == Strings{"cat", "dog"});
    const std::vector<Annotation>& annotations = dataset.images.at(0).annotations;
    REQUIRE(annotations.size() == 3);
    check_box_close(annotations[0].box, {20, 10, 40, 18});  // Rotated about (40, 10).
    CHECK(annotations[0].pose == Pose{{{24, 12}}});
    CHECK((annotations[1].label == 1 && annotations[1].area == 32));
    check_box_close(annotations[2].box, {52, 16, 68, 24});
  }
}

TEST_CASE_FIXTURE(DatasetFixture, "a skipped Label Studio task is not a background image") {
  for (const char* name : {"a.png", "b.png", "c.png"}) add_image(name);
  const Strings results{make_studio_result("r", "rectangle", kStudioRectangle)};
  write("export.json",
        fmt::format("[{},{},{}]", make_studio_task("/data/local-files/?d=x/a.png", results),
                    make_studio_task("s3://bucket/b.png?key=1", {}),
                    make_studio_task("c.png", {}, true)));
  const Dataset dataset = read_dataset();
  CHECK(get_image_stems(dataset) == Strings{"a", "b"});
  CHECK(get_category_names(dataset) == Strings{"object"});
  CHECK(count_warnings(dataset, "c.png", "ignored") == 1);
}

TEST_CASE_FIXTURE(DatasetFixture, "Label Studio's JSON-MIN export is read") {
  add_image("a.png");
  write("export.json",
        R"([{"image":"/data/upload/1/a.png","annotator":1,"annotation_id":4,"label":[{)" +
            kStudioRectangle +
            R"(,"rectanglelabels":["cat"],"original_width":80,"original_height":40}]}])");
  check_box_close(read_dataset().images.at(0).annotations.at(0).box, {40, 10, 48, 30});
}

TEST_CASE_FIXTURE(DatasetFixture, "a Label Studio brush mask is the alpha of a bit-packed image") {
  // 3 x 2 RGBA pixels: 4 repeated zeros, 8 repeated 255s, one literal pixel with only red, one with
  // only alpha, and 4 repeated zeros.
  std::string bits = fmt::format("{:032b}{:05b}{:04b}{:04b}{:04b}{:04b}", 24, 7, 2, 3, 7, 15);
  bits += fmt::format("100{:03b}{:08b}101{:04b}{:08b}", 3, 0, 7, 255);
  bits += fmt::format("000{:03b}{:032b}{:032b}100{:03b}{:08b}", 7, 0xFF000000, 0xFF, 3, 0);
  bits.resize(ceil_div(std::ssize(bits), 8) * 8, '0');
  std::vector<int> bytes;
  for (std::size_t i = 0; i < bits.size(); i += 8)
    bytes.push_back(std::stoi(bits.substr(i, 8), nullptr, 2));
  add_image("a.png", {3, 2});
  const auto read_mask = [&] {
    const std::string value =
        fmt::format(R"("rle":[{}],"brushlabels":["cat"])", fmt::join(bytes, ","));
    write("export.json",
          "[" + make_studio_task("a.png", {make_studio_result("b", "brushlabels", value, {3, 2})}) +
              "]");
    return get_annotation_mask(read_dataset().images.at(0).annotations.at(0));
  };
  CHECK(format_mask_rows(read_mask()) == Strings{".##", ".#."});
  bytes.resize(12);
  CHECK_ERROR(read_mask(), "export.json: tasks[0]: the rle is truncated");
}

}  // namespace
}  // namespace falconet
