#include "falconet/data/datasets/alignment_transform.h"
#include "falconet/data/io/json/json.h"
#include "tests/support/dataset_files.h"
#include "tests/support/encoders.h"

namespace falconet {
namespace {

using namespace testing;

struct AlignmentFixture : CocoFixture {
  /// Writes a JPEG whose EXIF block has only the orientation tag.
  void write_oriented_jpeg(const std::string& name, const Image& image, int orientation) const {
    using namespace std::string_literals;
    const std::string exif = "Exif\0\0MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01"s +
                             encode_big_endian(orientation, 2) + std::string(6, '\0');
    write(name, encode_image(image, 100)
                    .insert(2, "\xFF\xE1" + encode_big_endian(exif.size() + 2, 2) + exif));
  }

  static std::string make_image_row(std::string_view name, ImageSize size, int id = 1) {
    return fmt::format(R"({{"id":{},"file_name":"{}","width":{},"height":{}}})", id, name,
                       size.width, size.height);
  }

  /// Reads one annotation of the 100 x 100 image, for which the label file states `size`.
  Dataset read_with_stated_size(ImageSize size, const std::string& fields) const {
    return read_json(make_json({fields}, make_image_row("a.png", size)));
  }
};

TEST_CASE_FIXTURE(AlignmentFixture, "labels for a resized image are rescaled for every task") {
  const Dataset dataset = read_json(
      make_json({R"("bbox":[20,40,60,80],"segmentation":[[20,40,80,40,80,120]],"area":2400,)"
                 R"("keypoints":[30,50,2,0,0,0])",
                 R"("segmentation":{"size":[200,200],"counts":[404,6,194,6,39390]})",
                 R"("grasp":{"x":100,"y":60,"w":40,"h":20,"angle":30})"},
                make_image_row("a.png", {200, 200})));
  const ImageRecord& image = dataset.images.at(0);
  CHECK(get_annotation_boxes(image) == std::vector<Box>{{10, 20, 40, 60}, {1, 2, 2, 5}});
  CHECK(image.annotations[0].area == 600);
  CHECK(image.annotations[0].segmentation ==
        Segmentation(std::vector<Polygon>{{{10, 20}, {40, 20}, {40, 60}}}));
  CHECK(image.annotations[0].pose == Pose{{{15, 25}}, {{}, Visibility::unlabeled}});
  CHECK(image.annotations[1].segmentation == Segmentation(Rle{{100, 100}, {102, 3, 9895}}));
  check_near(image.grasps.at(0), {50, 30, 20, 10, 30});
  CHECK(count_warnings(dataset, "a.png", "specify 200 x 200; the coordinates are rescaled") == 1);
  CHECK(dataset.problems.size() == 1);
  CHECK(read_ground_truth(*this / "data.json", {}).images[0].annotations[0].box ==
        Box{10, 20, 40, 60});
}

TEST_CASE_FIXTURE(AlignmentFixture, "the boxes decide what a different stated size means") {
  const auto read_box = [&](ImageSize size, const std::string& fields) {
    return read_with_stated_size(size, fields).images.at(0).annotations.at(0).box;
  };
  CHECK(read_box({50, 50}, R"("bbox":[5,10,15,20])") == Box{10, 20, 40, 60});      // Enlarged.
  CHECK(read_box({400, 200}, R"("bbox":[40,40,320,80])") == Box{10, 20, 90, 60});  // Stretched.
  CHECK(read_box({50, 50}, R"("bbox":[10,20,80,40])") ==
        Box{10, 20, 90, 60});  // The size is wrong.
  CHECK_ERROR(read_box({400, 200}, kBbox), "may have been cropped, stretched or rotated; skipped");
  CHECK(read_ground_truth(*this / "data.json", {}).images.at(0).annotations.at(0).box ==
        Box{10, 20, 40, 60});

  write_gray_image(*this / "a.png", {50, 100});
  CHECK_ERROR(read_box({100, 50}, R"("bbox":[60,10,30,30])"), "stretched or rotated; skipped");
}

TEST_CASE_FIXTURE(AlignmentFixture, "labels of stored pixels follow each EXIF orientation") {
  Image stored = make_gray_image({64, 32}, 0);
  for (int y = 8; y < 16; ++y) std::fill_n(&stored.rgb[3 * (64 * y + 8)], 3 * 16, 255);
  Strings image_rows, annotation_rows;
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const std::string name = fmt::format("{}.jpg", orientation);
    write_oriented_jpeg(name, stored, orientation);
    image_rows.push_back(make_image_row(name, stored.size, orientation));
    annotation_rows.push_back(
        fmt::format(R"("image_id":{},"segmentation":{{"size":[32,64],"counts":{}}})", orientation,
                    quote_json(to_string(rasterize(Box{8, 8, 24, 16}, stored.size)))));
  }
  const Dataset dataset = read_json(make_json(annotation_rows, join_strings(image_rows, ",")));
  REQUIRE(dataset.images.size() == 8);
  CHECK(dataset.images[5].annotations.at(0).box == Box{16, 8, 24, 24});
  for (const ImageRecord& record : dataset.images) {
    CAPTURE(record.file_name);
    const Annotation& annotation = record.annotations.at(0);
    CHECK(annotation.segmentation == Segmentation(rasterize(annotation.box, record.size)));
    const auto [x, y] = annotation.box.centre();
    CHECK(load_image(record).rgb[3 * static_cast<Index>(y * record.size.width + x)] > 200);
  }
  CHECK(count_warnings(dataset, ".jpg", "EXIF orientation") == 7);
}

TEST_CASE_FIXTURE(AlignmentFixture, "labels of the upright image are not rotated") {
  write_oriented_jpeg("90.jpg", make_gray_image({100, 60}), 6);
  write_oriented_jpeg("180.jpg", make_gray_image({100, 60}), 3);
  const Dataset dataset = read_json(make_json(
      {kBbox, kBbox + R"(,"image_id":2)"},
      make_image_row("90.jpg", {60, 100}) + "," + make_image_row("180.jpg", {100, 60}, 2)));
  CHECK(dataset.images.at(0).annotations.at(0).box == Box{10, 20, 40, 60});
  CHECK(dataset.images.at(1).annotations.at(0).box == Box{10, 20, 40, 60});
  CHECK(count_warnings(dataset, ".jpg", "") == 0);
}

TEST_CASE_FIXTURE(AlignmentFixture, "VOC labels are rotated and rescaled together") {
  write_oriented_jpeg("b.jpg", make_gray_image({100, 50}), 8);
  write("b.xml", "<annotation><size><width>200</width><height>100</height></size>" +
                     make_voc_object("cat", "21", "11", 160, 50) + "</annotation>");
  CHECK(read_all(path(), {}).images.at(0).annotations.at(0).box == Box{5, 20, 25, 90});
}

TEST_CASE("AlignmentTransform enlarges and transposes a mask with a hole") {
  const Rle mask = rle_from_runs({3, 2}, {0, 2, 1, 3});  // Rows: #.# and ###
  CHECK(format_mask_rows(AlignmentTransform{{3, 2}, {.transpose = true}, {4, 3}}.apply(mask)) ==
        Strings{"####", "..##", "####"});
}

}  // namespace
}  // namespace falconet
