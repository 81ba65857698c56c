#include "dataset_target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  // The first byte selects the file that holds the rest of the input. The others are empty.
  const auto select = [&](char key) { return input.starts_with(key) ? input.substr(1) : ""; };
  fuzz_dataset("yolo", {{"labels/a.txt", "0 0.5 0.5 0.5 0.5"},
                        {"config.yaml", select('y')},
                        {"obj.data", select('d')},
                        {"classes.txt", select('c')},
                        {"train.txt", select('t')}});
}
