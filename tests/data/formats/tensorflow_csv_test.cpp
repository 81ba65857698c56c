#include "tests/support/dataset_files.h"

namespace falconet {
namespace {

using namespace testing;

const std::string kBoxCsvHeader = "filename,width,height,class,xmin,ymin,xmax,ymax\n";

TEST_CASE_FIXTURE(DatasetFixture, "a TensorFlow CSV file reads the same however it was saved") {
  add_image("images/a.png");
  add_image("images/b.png");
  for (const std::string& text : Strings{
           kBoxCsvHeader + "a.png,80,40,\"cat\",10,2.5,30,20\nb.png,80,40,,,,,\n",
           std::string("\xEF\xBB\xBFLabels\r\n\r\nClass;X_min;Y_min;X_max;Y_max;File Name\r\n"
                       "cat ;10;2,5;30;20;images\\a.png\r\n;;;;;\r\n;;;;;images/b.png\r\n"),
           "\tfilename\tclass\txmin\tymin\txmax\tymax\n0\ta.png\tcat\t10\t2.5\t30\t20\n1\tb.png\n",
           fmt::format("{0}a.png,80,40,cat,0.125,0.0625,0.375,0.5\n{0}b.png\n", kBoxCsvHeader),
           kBoxCsvHeader + "a.png,20,17.5,cat,10,2.5,30,20\nb.png\n"}) {
    CAPTURE(text);
    const Dataset dataset = read_all(write("labels.csv", text), {});
    CHECK((dataset.format == "tensorflow-csv" && dataset.problems.empty()));
    CHECK(get_category_names(dataset) == Strings{"cat"});
    CHECK(get_annotation_boxes(dataset.images.at(0)) == std::vector<Box>{{10, 2.5, 30, 20}});
    CHECK(dataset.images.at(1).annotations.empty());
  }
}

TEST_CASE_FIXTURE(DatasetFixture, "the names of TensorFlow CSV files denote their splits") {
  add_image("images/a.png");
  add_image("images/b.png");
  const std::string first_row = "a.png,80,40,cat,1,1,9,9\n";
  const std::string second_row = "b.png,80,40,cat,1,1,9,9\n";
  write("all_labels.csv", kBoxCsvHeader + first_row + second_row);
  write("copy.csv", kBoxCsvHeader + first_row);
  CHECK_ERROR(read_dataset(), "copy.csv annotate a.png");
  write("train_labels.csv", kBoxCsvHeader + first_row);
  write("val_labels.csv", kBoxCsvHeader + second_row);
  const Splits splits = read_train_val();
  CHECK(get_image_stems(splits.train) == Strings{"a"});
  CHECK(get_image_stems(splits.val) == Strings{"b"});
  CHECK(count_warnings(splits.train, "all_labels.csv", "names no split") == 1);
}

TEST_CASE_FIXTURE(DatasetFixture, "class names that differ only in punctuation are reported") {
  add_image("a.png");
  write("labels.csv", kBoxCsvHeader + "a.png,80,40,cat,1,1,9,9\na.png,80,40,cat.,9,9,19,19\n");
  CHECK(count_warnings(read_every_split(path(), {}).at(Split::train), "", "punctuation") == 1);
}

TEST_CASE_FIXTURE(DatasetFixture, "a malformed TensorFlow CSV row is an error with its line") {
  add_image("a.png");
  const auto read_row = [&](const std::string& row) {
    return read_all(write("labels.csv", kBoxCsvHeader + row), {});
  };
  CHECK_ERROR(read_row("a.png,80,40,cat,1,x,9,9"), "labels.csv: line 2: ymin is \"x\"");
  CHECK_ERROR(read_row("a.png,80,40,cat,1,1,\"1,234\",9"), "ambiguous");
  CHECK_ERROR(read_row("a.png,80,40,cat,1,5,1,9,9"), "has 9 cells, but the header has 8");
  CHECK_ERROR(read_row("a.png,80,40,,1,1,9,9"), "the class is empty");
}

}  // namespace
}  // namespace falconet
