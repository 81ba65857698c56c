#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

TEST_CASE_FIXTURE(DatasetFixture, "DOTA rows are polygons with a class name and a difficult flag") {
  for (const char* name : {"a.png", "b.png", "c.png"}) add_image(Path("images") / name);
  for (const Path directory : {"labelTxt", "labels"}) {
    write(directory / "a.txt",
          "imagesource:GoogleEarth\r\ngsd:null\r\n10 0 20 10 10 20 0 10 small-vehicle 0\r\n"
          "30 0 40 0 40 5 30 5 storage tank 1\r\n50 0 60 0 60 5 50 5 ship\r\n1 2 3 ship 0\r\n");
    write(directory / "b.txt", "");
    write(directory / "c.txt", "1 2 3 ship 0\n");
    const Dataset dataset = read_dataset();
    CHECK(dataset.format == "dota");
    CHECK(get_image_stems(dataset) == Strings{"a", "b"});
    CHECK(get_category_names(dataset) == Strings{"ship", "small-vehicle", "storage tank"});
    const std::vector<Annotation>& annotations = dataset.images.at(0).annotations;
    REQUIRE(annotations.size() == 3);
    CHECK((annotations[0].box == Box{0, 0, 20, 20} && annotations[0].area == 200));
    CHECK((!annotations[0].difficult && annotations[1].difficult && !annotations[2].difficult));
    CHECK(count_warnings(dataset, "a.txt", "line 6: expected 8 coordinates") == 1);
    CHECK(count_warnings(dataset, "c.txt", "has no valid row; skipped") == 1);
    std::filesystem::remove_all(*this / directory);
  }
}

}  // namespace
}  // namespace falconet
