#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

std::string make_shape(std::string_view label, std::string_view type, std::string_view points,
                       std::string_view extra_fields = R"("group_id":null)") {
  return fmt::format(R"({{"label":"{}","shape_type":"{}","points":{},{}}})", label, type, points,
                     extra_fields);
}

std::string make_labelme_json(const Strings& shapes) {
  return R"({"version":"5.4.1","shapes":[)" + join_strings(shapes, ",") +
         R"(],"imagePath":"..\\pics\\other.png"})";
}

TEST_CASE_FIXTURE(DatasetFixture, "LabelMe shapes, groups and ignore regions become annotations") {
  // A 2 x 2 PNG with the rows 1 0 and 1 1.
  const std::string mask = R"("mask":"iVBORw0KGgoAAAANSUhEUgAAAAIAAAACCAAAAABX3VL4AAAA)"
                           R"(DklEQVR4nGNgZGBiYAQAABIABb6fs04AAAAASUVORK5CYII=")";
  const std::string group = R"("group_id":0)";
  add_image("pics/other.png");
  write("labels/a.json",
        make_labelme_json({
            make_shape("cat", "rectangle", "[[30,20],[10,5]]"),
            make_shape("cat", "circle", "[[40,20],[43,24]]"),
            make_shape("cat", "polygon", "[[0,0],[4,0],[4,4],[0,4]]", group),
            make_shape("dog", "oriented_rectangle", "[[5,0],[10,5],[5,10],[0,5]]", group),
            make_shape("cat", "rectangle", "[[10,10],[12,13]]", group),
            make_shape("dog", "mask", "[[7,3],[8,4]]", mask),
            make_shape("dog", "linestrip", "[[1,1],[5,5],[9,1]]"),
            make_shape("dog", "point", "[[1,1]]"),
            make_shape("__ignore__", "polygon", "[[60,0],[70,0],[70,9]]"),
        }));
  write("labels/truncated.json", make_labelme_json({}).substr(0, 30));
  const Dataset dataset = read_dataset({.crowds_as_objects = true});
  const std::vector<Annotation>& annotations = dataset.images.at(0).annotations;
  CHECK((dataset.format == "labelme" && get_category_names(dataset) == Strings{"cat", "dog"}));
  REQUIRE(annotations.size() == 7);
  CHECK((annotations[0].box == Box{10, 5, 30, 20} && !annotations[0].segmentation));
  check_box_close(annotations[1].box, {35, 15, 45, 25});
  CHECK(annotations[1].area == doctest::Approx(78.54).epsilon(0.002));
  CHECK(annotations[2].box == Box{0, 0, 12, 13});
  CHECK(area(get_annotation_mask(annotations[2])) == 16 + 6);
  CHECK((annotations[3].label == 1 && annotations[3].area == 50));
  CHECK(annotations[4].box == Box{7, 3, 9, 5});
  CHECK(format_mask_rows(get_annotation_mask(annotations[4]))[3].substr(6, 4) == ".#..");
  CHECK((annotations[5].crowd && annotations[6].crowd));
  CHECK(annotations[5].label + annotations[6].label == 1);
  CHECK(count_warnings(dataset, "a.json", "dropped 1 shape(s) with zero area") == 1);
  CHECK(count_warnings(dataset, "a.json", "dropped 1 point(s)") == 1);
  CHECK(count_warnings(dataset, "truncated.json", "not valid JSON") == 1);
  CHECK(dataset.problems.size() == 3);
  check_coco_round_trip(path());
}

TEST_CASE_FIXTURE(DatasetFixture, "LabelMe points are keypoints of the instance of their group") {
  const std::string first = R"("group_id":0)";
  const std::string second = R"("group_id":1)";
  add_image("a.png");
  add_image("b.png");
  write("a.json",
        make_labelme_json({
            make_shape("stem", "point", "[[2,3]]", first),
            make_shape("pear", "rectangle", "[[0,0],[30,30]]", first),
            make_shape("pear", "rectangle", "[[1,1],[40,30]]", second),
            make_shape("base", "point", "[[9,8]]", second + R"(,"flags":{"occluded":true})"),
            make_shape("base", "point", "[[7,7]]", second),
            make_shape("leaf", "rectangle", "[[50,0],[60,9]]"),
        }));
  write("b.json", make_labelme_json({
                      make_shape("pear", "polygon", "[[0,0],[20,0],[20,20]]", first),
                      make_shape("base", "point", "[[5,1]]", first),
                      make_shape("stem", "point", "[[6,2]]", first),
                  }));
  const Dataset dataset = read_dataset();
  const Keypoint unlabeled{{}, Visibility::unlabeled};
  CHECK(get_category_names(dataset) == Strings{"leaf", "pear"});
  CHECK(dataset.categories[0].skeleton.empty());
  CHECK(dataset.categories[1].skeleton.names == Strings{"stem", "base"});
  CHECK(dataset.images[0].annotations.at(0).pose == Pose{{{2, 3}}, unlabeled});
  CHECK(dataset.images[0].annotations.at(1).pose ==
        Pose{unlabeled, {{9, 8}, Visibility::occluded}});
  CHECK(dataset.images[1].annotations.at(0).pose == Pose{{{6, 2}}, {{5, 1}}});
  CHECK(count_warnings(dataset, "a.json", "dropped 1 point(s)") == 1);
  check_coco_round_trip(path());
}

TEST_CASE_FIXTURE(DatasetFixture, "for a pose model, LabelMe points need no group or no box") {
  add_image("a.png");
  add_image("b.png");
  write("a.json", make_labelme_json({
                      make_shape("pear", "rectangle", "[[0,0],[30,30]]"),
                      make_shape("pear", "rectangle", "[[20,0],[60,30]]"),
                      make_shape("stem", "point", "[[50,3]]"),
                      make_shape("base", "point", "[[25,9]]"),  // In both boxes.
                  }));
  write("b.json", make_labelme_json({make_shape("stem", "point", "[[5,6]]"),
                                     make_shape("base", "point", "[[15,26]]")}));
  const Dataset dataset = read_dataset({.task = Task::keypoints});
  CHECK(dataset.images.at(0).annotations.at(0).pose.empty());
  CHECK(dataset.images[0].annotations.at(1).pose == Pose{{{50, 3}}, {{}, Visibility::unlabeled}});
  CHECK(get_annotation_boxes(dataset.images.at(1)) == std::vector<Box>{{5, 6, 15, 26}});
  CHECK(count_warnings(dataset, "a.json", "dropped 1 point(s)") == 1);
}

TEST_CASE_FIXTURE(DatasetFixture, "a LabelMe background shape is erased from earlier masks") {
  add_image("a.png");
  write("a.json", make_labelme_json({
                      make_shape("ring", "polygon", "[[0,0],[30,0],[30,30],[0,30]]"),
                      make_shape("box", "rectangle", "[[0,0],[30,30]]"),
                      make_shape("far", "polygon", "[[50,0],[60,0],[60,10]]"),
                      make_shape("_background_", "rectangle", "[[5,5],[25,25]]"),
                      make_shape("core", "polygon", "[[10,10],[20,10],[20,20],[10,20]]"),
                      make_shape("_background_", "polygon", "[[0,0],[2,0],[2,30],[0,30]]"),
                  }));
  const Dataset dataset = read_dataset();
  const std::vector<Annotation>& annotations = dataset.images.at(0).annotations;
  REQUIRE(annotations.size() == 4);
  CHECK(annotations[0].box == Box{2, 0, 30, 30});
  CHECK(area(get_annotation_mask(annotations[0])) == 900 - 400 - 60);
  CHECK((annotations[1].box == Box{0, 0, 30, 30} && !annotations[1].segmentation));
  CHECK(annotations[2].segmentation ==
        Segmentation(std::vector<Polygon>{{{50, 0}, {60, 0}, {60, 10}}}));
  CHECK(area(get_annotation_mask(annotations[3])) == 100);
}

TEST_CASE_FIXTURE(DatasetFixture, "LabelMe's imagePath selects among images with the same stem") {
  const std::string shape = make_shape("cat", "rectangle", "[[1,1],[9,9]]");
  for (const auto& [label_file, image] : {std::pair{"x.json", "x.png"}, {"x.jpg.json", "x.jpg"}}) {
    add_image(image);
    write(label_file, fmt::format(R"({{"shapes":[{}],"imagePath":"{}"}})", shape, image));
  }
  CHECK(get_file_names(read_dataset()) == std::set<std::string>{"x.jpg", "x.png"});
}

}  // namespace
}  // namespace falconet
