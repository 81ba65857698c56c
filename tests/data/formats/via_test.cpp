#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

const std::string kViaRect = R"({"name":"rect","x":1,"y":2,"width":30,"height":20})";

std::string make_region(const std::string& shape, const std::string& attributes) {
  return R"({"shape_attributes":)" + shape + R"(,"region_attributes":)" + attributes + "}";
}

/// A JSON export for the image "a,b.png".
std::string make_via_json(const std::string& regions) {
  return R"({"a,b.png99":{"filename":"a,b.png","size":99,"regions":)" + regions + "}}";
}

TEST_CASE_FIXTURE(DatasetFixture, "VIA 1 and 2 are read from a project, a JSON and a CSV export") {
  add_image("a,b.png");
  const std::string region = make_region(kViaRect, R"({"kind":"cat"})");
  const std::string checkbox_region = make_region(kViaRect, R"({"kind":{"cat":true,"dog":false}})");
  const std::string csv_shape =
      R"("{""name"":""rect"",""x"":1,""y"":2,""width"":30,""height"":20}")";
  const std::string csv_attributes = R"("{""kind"":""cat""}")";
  for (const Path& file : {
           write("v1.json", make_via_json(R"({"0":)" + region + "}")),
           write("v2.json", make_via_json("[" + region + "]")),
           write("project.json", R"({"_via_settings":{},"_via_img_metadata":)" +
                                     make_via_json("[" + checkbox_region + "]") + "}"),
           write("v.csv", fmt::format("#filename,file_size,file_attributes,region_count,region_id,"
                                      "region_shape_attributes,region_attributes\r\n"
                                      R"("a,b.png",99,"{{}}",1,0,{},{})",
                                      csv_shape, csv_attributes)),
           write("sheet.csv",
                 fmt::format("Filename;Region_Attributes;Region_Shape_Attributes;note\n"
                             ";;;\na,b.png;{};{};x",
                             csv_attributes, csv_shape)),
       }) {
    const Dataset dataset = read_all(file, {});
    CHECK((dataset.format == "via" && get_category_names(dataset) == Strings{"cat"}));
    CHECK(dataset.problems.empty());
    CHECK(dataset.images.at(0).annotations.at(0).box == Box{1, 2, 31, 22});
  }
  CHECK_ERROR(read_dataset(), "pass only one of the files");
}

TEST_CASE_FIXTURE(DatasetFixture, "VIA shapes take their class from data.class_attribute") {
  add_image("a,b.png");
  const Strings regions{
      make_region(R"({"name":"ellipse","cx":40,"cy":20,"rx":10,"ry":4,"theta":1.5707963267948966})",
                  R"({"kind":"cat","pose":"up"})"),
      make_region(R"({"name":"circle","cx":9,"cy":9,"r":3})", R"({"kind":"dog"})"),
      make_region(R"({"name":"polygon","all_points_x":[0,8,0],"all_points_y":[0,0,6]})",
                  R"({"kind":7})"),
      make_region(R"({"name":"point","cx":9,"cy":9})", R"({"kind":"dog"})"),
      make_region(kViaRect, "{}")};
  const Path file = write("shapes.json", make_via_json("[" + join_strings(regions, ",") + "]"));
  CHECK_ERROR(read_all(file, {}), "kind, pose; select the class attribute");
  const Dataset dataset = read_all(file, {.class_attribute = "kind"});
  const std::vector<Annotation>& annotations = dataset.images[0].annotations;
  REQUIRE(annotations.size() == 3);
  check_box_close(annotations[0].box, {36, 10, 44, 30});
  check_box_close(annotations[1].box, {6, 6, 12, 12});
  CHECK((annotations[2].area == 24 && get_category_names(dataset) == Strings{"7", "cat", "dog"}));
  CHECK(count_warnings(dataset, "shapes.json", "has zero area") == 1);
  CHECK(count_warnings(dataset, "shapes.json", "has no kind attribute") == 1);
}

}  // namespace
}  // namespace falconet
