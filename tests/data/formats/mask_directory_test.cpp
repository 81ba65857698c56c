#include "falconet/data/masks/instances.h"
#include "tests/support/dataset_files.h"
#include "tests/support/encoders.h"
#include "tests/support/tiff_writer.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE("instance ids are palette indices, gray levels or colors, excluding VOC's border") {
  using namespace std::string_literals;
  const auto decode_first_rows = [](const std::string& bytes) {
    Strings rows;
    for (const Rle& mask : decode_instances(bytes)) rows.push_back(format_mask_rows(mask)[0]);
    return rows;
  };
  const Strings expected{"..#.", ".#.."};
  const std::string single_color_palette = encode_png_chunk("PLTE", std::string(768, 'x'));
  for (const std::string& bytes : {
           encode_png({4, 1}, 8, kPngIndexed, {"\0\2\1\xFF"s}, single_color_palette),
           encode_png({4, 1}, 16, kPngGray, {"\0\0\0\2\0\1\0\0"s}),
           encode_png({4, 1}, 8, kPngRgb, {"\0\0\0\1\0\0\0\1\0\xE0\xE0\xC0"s}),
           encode_png({4, 1}, 8, kPngGray, {"\0\xFF\1\0"s}),
           encode_png({4, 1}, 8, kPngRgba, {"\7\7\7\0\2\2\2\xFF\1\1\1\xFF\7\7\7\0"s}),
       }) {
    CHECK(decode_first_rows(bytes) == expected);
  }
}

constexpr Box kLeftBox{8, 8, 24, 24};
constexpr Box kRightBox{40, 16, 72, 32};
const std::vector kBothBoxes{kLeftBox, kRightBox};

struct MaskFixture : DatasetFixture {
  using Fills = std::vector<std::pair<Box, Rgb>>;

  static Rgb make_gray(std::uint8_t level) { return {level, level, level}; }

  static Fills make_fills(std::uint8_t left_level, std::uint8_t right_level) {
    return {{kLeftBox, make_gray(left_level)}, {kRightBox, make_gray(right_level)}};
  }

  static Image draw_mask(const Fills& fills, std::uint8_t background = 0) {
    Image image{kDefaultSize, std::vector(3 * 80 * 40, background)};
    for (const auto& [box, color] : fills) {
      for (auto y = static_cast<Index>(box.y1); y < static_cast<Index>(box.y2); ++y) {
        for (auto x = static_cast<Index>(box.x1); x < static_cast<Index>(box.x2); ++x) {
          std::ranges::copy(color, &image.rgb[3 * (80 * y + x)]);
        }
      }
    }
    return image;
  }

  void add_mask(const std::string& name, const Fills& fills, std::uint8_t background = 0) const {
    write(name, encode_image(draw_mask(fills, background), std::nullopt));
  }

  std::vector<Box> read_boxes(const ReadOptions& options = {}) const {
    return get_annotation_boxes(read_dataset(options).images.at(0));
  }

  /// The class of each annotation of the first image.
  Strings read_classes(const ReadOptions& options = {}) const {
    const Dataset dataset = read_dataset(options);
    Strings names;
    for (const Annotation& annotation : dataset.images.at(0).annotations) {
      names.push_back(dataset.categories[annotation.label].name);
    }
    return names;
  }
};

TEST_CASE_FIXTURE(MaskFixture, "each encoding of two objects in one mask gives the same boxes") {
  add_image("images/a.png");
  SUBCASE("white on black") { add_mask("masks/a.png", make_fills(255, 255)); }
  SUBCASE("0 and 1") { add_mask("masks/a.png", make_fills(1, 1)); }
  SUBCASE("black on white") { add_mask("masks/a.png", make_fills(0, 0), 255); }
  SUBCASE("ids on white") { add_mask("masks/a.png", make_fills(1, 2), 255); }
  SUBCASE("128 and 255") { add_mask("masks/a.png", make_fills(128, 255)); }
  SUBCASE("anti-aliased") {
    add_mask("masks/a.png", {{{7, 7, 25, 25}, make_gray(60)},
                             {kLeftBox, make_gray(190)},
                             {{9, 9, 23, 23}, make_gray(255)},
                             {kRightBox, make_gray(255)}});
  }
  SUBCASE("a void border") {
    Fills fills{{{6, 6, 26, 26}, make_gray(255)}};
    fills.append_range(make_fills(1, 2));
    add_mask("masks/a.png", fills);
  }
  SUBCASE("16-bit TIFF") {
    std::vector<std::uint16_t> ids;
    for (const std::uint8_t id : draw_mask(make_fills(1, 2)).rgb | std::views::stride(3)) {
      ids.push_back(id == 2 ? 300 : id);
    }
    write_tiff(*this / "masks/a.tif", kDefaultSize, ids);
  }
  CHECK(read_boxes() == kBothBoxes);
  CHECK(read_classes() == Strings{"object", "object"});
  CHECK(read_dataset().problems.empty());
}

TEST_CASE_FIXTURE(MaskFixture, "JPEG noise in a binary mask is thresholded") {
  add_image("images/a.png");
  const Box box{11, 5, 45, 30};
  write("masks/a.jpg", encode_image(draw_mask({{box, make_gray(255)}}), 75));
  CHECK(read_boxes() == std::vector{box});
}

TEST_CASE_FIXTURE(MaskFixture, "a thin void border or instance is not an anti-aliased edge") {
  add_image("images/a.png");
  const Box line{24, 8, 25, 30};
  add_mask("masks/a.png", {{{7, 7, 25, 25}, {224, 224, 192}}, {kLeftBox, {128, 0, 0}}});
  CHECK(read_boxes() == std::vector{kLeftBox});
  add_mask("masks/a.png", {{line, {0, 100, 0}}, {kLeftBox, {128, 0, 0}}});
  CHECK(read_boxes() == std::vector{line, kLeftBox});
}

TEST_CASE_FIXTURE(MaskFixture, "a mask whose ids were blended is rejected") {
  Fills fills = make_fills(100, 200);
  for (int x = 0; x < 40; ++x) fills.push_back({{x + 0.0, 35, x + 1.0, 36}, make_gray(1 + 2 * x)});
  CHECK_ERROR(decode_instances(encode_image(draw_mask(fills), std::nullopt)), "nearest-neighbor");
}

TEST_CASE_FIXTURE(MaskFixture, "masks are paired by affixes, numbers and directories") {
  const auto add_instance_files = [&](const std::string& left_name, const std::string& right_name) {
    add_mask(left_name, {{kLeftBox, make_gray(255)}});
    // One file is one instance, even if that has two components.
    add_mask(right_name, {{{40, 16, 50, 32}, make_gray(255)}, {{60, 16, 72, 32}, make_gray(255)}});
  };
  SUBCASE("suffixes") {
    add_image("images/7_image.png");
    add_mask("masks/7_mask.png", make_fills(1, 2));
  }
  SUBCASE("prefixes") {
    add_image("images/img_7.png");
    add_mask("masks/mask_7.png", make_fills(1, 2));
  }
  SUBCASE("one directory per sample") {
    add_image("a/images/a.png");
    add_instance_files("a/masks/x.png", "a/masks/y.png");
  }
  SUBCASE("one mask directory per image, whose files are named like images") {
    add_image("images/1.png");
    add_image("images/2.png");
    add_instance_files("masks/1/1.png", "masks/1/2.png");
  }
  SUBCASE("numbered files") {
    add_image("images/a.png");
    add_instance_files("masks/a_0.png", "masks/a_1.png");
  }
  CHECK(read_boxes() == kBothBoxes);
}

TEST_CASE_FIXTURE(MaskFixture, "a mask without an image, or of another size, is named") {
  for (const char* name : {"a.png", "b.png"}) add_image("images" / Path(name));
  add_mask("masks/a.png", make_fills(1, 2));
  add_image("masks/b.png", {8, 8});
  add_mask("masks/c.png", make_fills(1, 2));
  const Dataset dataset = read_dataset();
  CHECK(get_image_stems(dataset) == Strings{"a"});
  CHECK(count_warnings(dataset, "masks/b.png", "the mask is 8 x 8") == 1);
  CHECK(count_warnings(dataset, "masks/c.png", "no matching image") == 1);
}

TEST_CASE_FIXTURE(MaskFixture, "classes come from class masks, class lists and directories") {
  add_image("JPEGImages/a.png");
  SUBCASE("labelmap.txt") {
    add_mask("SegmentationObject/a.png", make_fills(1, 2));
    add_mask("SegmentationClass/a.png", {{kLeftBox, {0, 128, 0}}, {kRightBox, {128, 0, 0}}});
    write("labelmap.txt",
          "# label:color_rgb:parts:actions\napple:128,0,0::\nbackground:0,0,0::\nplum:0,128,0::\n");
  }
  SUBCASE("class_names.txt") {
    add_mask("SegmentationObject/a.png", make_fills(1, 2));
    add_mask("SegmentationClass/a.png", make_fills(2, 1));
    add_image("SegmentationClassVisualization/a.png");
    write("class_names.txt", "_background_\r\napple\r\nplum\r\n");
  }
  SUBCASE("only class masks") {
    add_mask("SegmentationClass/a.png", make_fills(1, 2));
    write("class_names.txt", "plum\napple\n");
  }
  SUBCASE("one directory per class") {
    add_mask("masks/plum/a.png", {{kLeftBox, make_gray(255)}});
    add_mask("masks/apple/a.png", {{kRightBox, make_gray(255)}});
  }
  std::map<std::string, Box> boxes;
  for (const auto [name, box] : std::views::zip(read_classes(), read_boxes())) boxes[name] = box;
  CHECK(boxes == std::map<std::string, Box>{{"plum", kLeftBox}, {"apple", kRightBox}});
}

TEST_CASE_FIXTURE(MaskFixture, "an occluded instance stays whole if other masks have several ids") {
  for (const char* name : {"a.png", "b.png"}) add_image("images" / Path(name));
  add_mask("masks/a.png", make_fills(1, 1));
  add_mask("masks/b.png", make_fills(1, 2));
  CHECK(read_boxes() == std::vector{Box{8, 8, 72, 32}});
}

TEST_CASE_FIXTURE(MaskFixture, "values that cover several components name data.mask_mode") {
  add_image("images/a.png");
  Fills fills;
  for (int i = 0; i < 4; ++i)
    fills.push_back({{20.0 * i + 2, 8, 20.0 * i + 12, 18}, make_gray(1 + i % 2)});
  add_mask("masks/a.png", fills);
  CHECK(count_warnings(read_dataset(), "", "data.mask_mode") == 1);
  CHECK(read_dataset({.mask_mode = MaskMode::semantic}).problems.empty());
  CHECK(read_classes({.mask_mode = MaskMode::semantic}) == Strings{"1", "1", "2", "2"});
  CHECK(read_classes({.mask_mode = MaskMode::instance}) == Strings(2, "object"));
  CHECK(read_classes({.mask_mode = MaskMode::binary}) == Strings(4, "object"));
  CHECK(read_boxes({.mask_mode = MaskMode::inverted}) == std::vector{Box{0, 0, 80, 40}});
}

TEST_CASE("Penn-Fudan has the same annotations as COCO JSON and as mask PNGs" *
          doctest::skip(get_real_data_directory().empty())) {
  Dataset coco = read_all(get_real_data_directory() / "pennfudan", {});
  std::ranges::sort(coco.images, {}, &ImageRecord::file_name);
  const Dataset masks = read_all(get_real_data_directory() / "pennfudan", {.format = "masks"});
  CHECK(get_image_stems(masks) == get_image_stems(coco));
  CHECK(std::ranges::equal(masks.images, coco.images, has_same_ground_truth));
}

}  // namespace
}  // namespace falconet
