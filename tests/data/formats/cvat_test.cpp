#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

std::string make_cvat_xml(std::string_view shapes) {
  return fmt::format(R"(<annotations><image name="a.png" width="80" height="40">{}</image>)"
                     "</annotations>",
                     shapes);
}

TEST_CASE_FIXTURE(DatasetFixture, "CVAT boxes, grouped polygons, ellipses and skeletons are read") {
  add_image("images/a.png");
  const Path file = write("annotations.xml", make_cvat_xml(R"(
      <box label="cat" xtl="10" ytl="18" xbr="30" ybr="22" rotation="90.00"/>
      <polygon label="cat" points="0,0;4,0;4,4;0,4" group_id="3"/>
      <polygon label="cat" points="6,0;8,0;8,4;6,4" group_id="3"/>
      <ellipse label="dog" cx="50" cy="20" rx="10" ry="4" rotation="90"/>
      <polyline label="dog" points="0,0;9,9"/><tag label="indoors"/>
      <skeleton label="bird"><points label="beak" outside="0" occluded="0" points="3,5"/>
        <points label="foot" outside="1" occluded="0" points="70,30"/>
        <points label="tail" outside="0" occluded="1" points="9,15"/></skeleton>)"));
  for (const Path& dataset_path : {path(), file}) {
    const Dataset dataset = read_all(dataset_path, {});
    CHECK(dataset.format == "cvat");
    CHECK(get_category_names(dataset) == Strings{"bird", "cat", "dog"});
    const std::vector<Annotation>& annotations = dataset.images.at(0).annotations;
    REQUIRE(annotations.size() == 4);
    check_box_close(annotations[0].box, {18, 10, 22, 30});
    CHECK((annotations[1].box == Box{0, 0, 8, 4} && annotations[1].area == 24));
    check_box_close(annotations[2].box, {46, 10, 54, 30});
    CHECK(dataset.categories[0].skeleton.names == Strings{"beak", "foot", "tail"});
    CHECK(annotations[3].box == Box{3, 5, 9, 15});
    CHECK_FALSE(annotations[3].pose.at(1).is_labeled());
    CHECK(annotations[3].pose.at(2) == Keypoint{{9, 15}, Visibility::occluded});
    CHECK(count_warnings(dataset, "annotations.xml", "<polyline>") == 1);
    CHECK(dataset.problems.size() == 1);
  }
}

TEST_CASE_FIXTURE(DatasetFixture, "a CVAT mask is row-major, and is offset by left and top") {
  add_image("a.png", {5, 4});
  write("annotations.xml", R"(<annotations><image name="a.png" width="5" height="4">
      <mask label="cat" rle="1, 3, 1, 4" left="1" top="1" width="3" height="3"/>
      </image></annotations>)");
  const Annotation annotation = read_dataset().images.at(0).annotations.at(0);
  CHECK(format_mask_rows(get_annotation_mask(annotation)) ==
        Strings{".....", "..##.", ".#.#.", ".###."});
}

TEST_CASE_FIXTURE(DatasetFixture, "CVAT subsets are splits, and tracks annotate video frames") {
  const std::string box = R"(xtl="1" ytl="2" xbr="11" ybr="12")";
  SUBCASE("project") {
    add_image("images/Train/a.png");
    add_image("images/Validation/a.png");
    write("annotations.xml", fmt::format(R"(<annotations>
        <image name="a.png" subset="Validation"><box label="cat" {0}/></image>
        <image name="a.png" subset="Train"><box label="cat" {0}/></image></annotations>)",
                                         box));
    const Splits splits = read_train_val();
    CHECK(splits.train.images.at(0).path == *this / "images/Train/a.png");
    CHECK(splits.val.images.at(0).path == *this / "images/Validation/a.png");
  }
  SUBCASE("video") {
    add_image("images/frame_000007.PNG");
    add_image("images/frame_000008.PNG");
    write("annotations.xml", fmt::format(R"(<annotations><track label="cat">
        <box frame="7" outside="0" {0}/><box frame="8" outside="1" {0}/></track></annotations>)",
                                         box));
    const Dataset dataset = read_dataset();
    CHECK(get_annotation_boxes(dataset.images.at(0)) == std::vector<Box>{{1, 2, 11, 12}});
    CHECK(dataset.images.at(1).annotations.empty());
  }
}

TEST_CASE_FIXTURE(DatasetFixture, "a malformed CVAT file is an error that names the image") {
  add_image("a.png");
  write("annotations.xml", make_cvat_xml(R"(<box label="cat" xtl="1" ytl="2" xbr="3"/>)"));
  CHECK_ERROR(read_dataset(), "annotations.xml: a.png: a <box> has no attribute ybr");
  write("annotations.xml",
        make_cvat_xml(R"(<mask label="cat" rle="1, 3" left="0" top="0" width="3" height="3"/>)"));
  CHECK_ERROR(read_dataset(), "the rle of a 3 x 3 <mask> has 4 pixels");
  write("annotations.xml", make_cvat_xml("<box"));
  CHECK_ERROR(read_dataset(), "annotations.xml: not valid XML");
}

}  // namespace
}  // namespace falconet
