// The input is one byte of width, one byte of height, and the counts string of a COCO RLE.
#include "falconet/data/masks/rle.h"

#include "target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  if (input.size() < 2) return;
  const ImageSize size{1 + (input[0] & 63), 1 + (input[1] & 63)};
  const Rle mask = rle_from_string(size, input.substr(2));
  check_invariant(rle_from_string(size, to_string(mask)) == mask);
  check_invariant(intersection_area(mask, mask) == area(mask));
  const Box box = get_bounding_box(mask);
  check_invariant(clip(box, size) == box && box.area() >= static_cast<double>(area(mask)));
}
