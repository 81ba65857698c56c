#include "dataset_target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  constexpr std::string_view kXml =
      "<annotation><object><name>cat</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</"
      "xmax><ymax>9</ymax></bndbox></object></annotation>";
  fuzz_dataset("voc", {{"Annotations/a.xml", kXml}, {"ImageSets/Main/train.txt", input}});
}
