#include "falconet/data/datasets/summary.h"
#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

struct VocFixture : TemporaryDirectory {
  void add_sample(const std::string& name, const std::string& xml = make_voc_xml()) const {
    write("Annotations/" + name + ".xml", xml);
    write_gray_image(*this / "JPEGImages" / (name + ".JPG"));
  }
};

TEST_CASE_FIXTURE(VocFixture, "VOC boxes are 1-based, and the XML file's stem names the image") {
  add_sample("my café",
             "\xEF\xBB\xBF" + make_voc_xml(make_voc_object(" dog\r\n", "1", "1", 10, 10) +
                                           make_voc_object("cat", "1.0", " 45 ", 20, 60, 1) +
                                           make_voc_object("cat", "50", "21", 11, 30) +
                                           make_voc_object("cat", "7", "7", 7, 7)));
  const Dataset dataset = read_evaluation_set(path(), {});
  const ImageRecord& image = dataset.images.at(0);
  CHECK(image.file_name == "my café.JPG");
  CHECK(dataset.categories == std::vector<Category>{{1, "cat"}, {2, "dog"}});
  CHECK(get_annotation_boxes(image) ==
        std::vector<Box>{{0, 0, 10, 10}, {0, 44, 20, 60}, {10, 20, 50, 30}, {6, 6, 7, 7}});
  CHECK(image.annotations[0].label == 1);
  CHECK_FALSE(image.annotations[0].difficult);
  CHECK(image.annotations[1].difficult);
  CHECK(count_warnings(dataset, "café", "swapped") == 1);
  CHECK(count_warnings(dataset, "café", "single pixel") == 1);
  CHECK(dataset.problems.size() == 2);
}

TEST_CASE_FIXTURE(VocFixture, "VOC ImageSets define the splits, and the test split is not used") {
  for (const char* name : {"a", "b b", "c", "d"}) add_sample(name);
  write("ImageSets/Main/test.txt", "d\n");
  const Splits holdout = read_splits(path(), {}, {});
  CHECK(holdout.held_out);
  CHECK(holdout.train.images.size() == 2);
  CHECK(holdout.val.images.size() == 1);

  write("ImageSets/Main/val.txt",
        "\xEF\xBB\xBF"
        "b b \r\n\r\nJPEGImages\\c.JPG\r\n");
  const Splits predefined = read_splits(path(), {}, {});
  CHECK_FALSE(predefined.held_out);
  CHECK(get_file_names(predefined.train) == std::set<std::string>{"a.JPG"});
  CHECK(get_file_names(predefined.val) == std::set<std::string>{"b b.JPG", "c.JPG"});
  CHECK(get_file_names(read_ground_truth(path(), {})) == get_file_names(predefined.val));

  write("ImageSets/Main/train.txt", "a\rd\runknown");
  write("ImageSets/Main/train_val.txt", "a -1");
  const Dataset train = read_splits(path(), {}, {}).train;
  CHECK(get_file_names(train) == std::set<std::string>{"a.JPG"});
  CHECK(count_warnings(train, "d.JPG", "also in the test split") == 1);
  CHECK(count_warnings(train, "unknown.xml", "cannot read") == 1);
}

TEST_CASE_FIXTURE(VocFixture, "an invalid VOC file is skipped with a warning") {
  add_sample("truncated", make_voc_xml().substr(0, 90));
  CHECK_ERROR(read_evaluation_set(path(), {}), "truncated.xml: not valid XML");
  add_sample("good");
  add_sample("background", make_voc_xml(""));
  add_sample("comma", make_voc_xml(make_voc_object("cat", "45,7", "1", 60, 60)));
  add_sample("huge", make_voc_xml(make_voc_object("cat", "1e30", "1", 60, 60)));
  std::string nested;
  for (int i = 0; i < 100'000; ++i) nested += "<a>";
  add_sample("nested", nested);
  write("Annotations/orphan.xml", make_voc_xml());
  write("Annotations/._good.xml", "x");
  const Dataset dataset = read_evaluation_set(path(), {});
  CHECK(get_file_names(dataset) == std::set<std::string>{"background.JPG", "good.JPG"});
  CHECK(count_warnings(dataset, "comma.xml", "xmin is \"45,7\"") == 1);
  CHECK(count_warnings(dataset, "huge.xml", "exceeds the limit") == 1);
  CHECK(count_warnings(dataset, "orphan.jpg", "cannot read") == 1);
  CHECK(dataset.problems.size() == 5);
}

TEST_CASE_FIXTURE(VocFixture, "one zero or fractional coordinate makes a VOC dataset 0-based") {
  add_sample("a", make_voc_xml(make_voc_object("cat", "10", "20", 50, 60)));
  for (const double ymin : {0.0, 45.5}) {
    add_sample("b", make_voc_xml(make_voc_object("cat", "5", fmt::to_string(ymin), 20, 60)));
    const Dataset dataset = read_all(path(), {});
    CHECK(dataset.images.at(0).annotations.at(0).box == Box{10, 20, 50, 60});
    CHECK(dataset.images.at(0).annotations.at(0).area == 1600);
    CHECK(dataset.images.at(1).annotations.at(0).box == Box{5, ymin, 20, 60});
  }
  CHECK(read_all(path(), {.voc_origin = "1"}).images[1].annotations[0].box == Box{4, 44.5, 20, 60});
  add_sample("b");
  CHECK(read_all(path(), {}).images[0].annotations[0].box == Box{9, 19, 50, 60});
  CHECK(read_all(path(), {.voc_origin = "0"}).images[0].annotations[0].box == Box{10, 20, 50, 60});
}

TEST_CASE_FIXTURE(VocFixture, "CVAT's VOC export is 0-based, and its boxes are rotated") {
  std::string objects;
  for (const char* rotation : {"90.0", "0.0", "left"}) {
    std::string object = make_voc_object("cat", "20.0", "45.0", 80, 55);
    objects += object.insert(object.find("</object>"),
                             fmt::format("<attributes><attribute><name>rotation</name><value>{}"
                                         "</value></attribute></attributes>",
                                         rotation));
  }
  add_sample("a", make_voc_xml(objects));
  const std::vector<Box> boxes = get_annotation_boxes(read_all(path(), {}).images.at(0));
  check_box_close(boxes.at(0), {45, 20, 55, 80});
  CHECK(boxes.at(1) == Box{20, 45, 80, 55});
  CHECK(boxes.at(2) == Box{20, 45, 80, 55});
}

TEST_CASE_FIXTURE(VocFixture, "difficult instances are counted separately") {
  add_sample("a", make_voc_xml(make_voc_object("cat", "1", "1", 20, 20) +
                               make_voc_object("dog", "1", "1", 90, 90, 1)));
  const DatasetSummary summary = summarize_dataset(read_every_split(path(), {}), {});
  CHECK(summary.to_json().contains(R"("objects":1,"crowds":0,"difficult":1,"per_class":[1,0])"));
  CHECK(summary.size_quantiles.back() == 20);
}

}  // namespace
}  // namespace falconet
