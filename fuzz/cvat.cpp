#include "dataset_target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  fuzz_dataset("cvat", {{"annotations.xml", input}});
}
