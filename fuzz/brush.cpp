#include "falconet/data/formats/label_studio/brush.h"

#include "target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  const std::vector<std::uint8_t> bytes(input.begin(), input.end());
  check_invariant(area(decode_brush_mask(bytes, {32, 24})) <= 32 * 24);
}
