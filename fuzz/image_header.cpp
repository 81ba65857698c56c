#include "falconet/data/io/image_header.h"

#include "falconet/data/io/limits.h"
#include "target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  const auto [width, height] = parse_image_header(input).oriented_size();
  check_invariant(width > 0 && height > 0 && Index{width} * height <= kMaxPixels);
}
