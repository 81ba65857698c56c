#include "falconet/data/formats/masks/mask_classes.h"

#include "target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  check_invariant(parse_mask_classes(input).names.size() <= input.size() + 1);
}
