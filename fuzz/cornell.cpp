#include "falconet/data/formats/grasp/cornell.h"

#include <cmath>

#include "target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  const GraspFile file = parse_cornell(input);
  check_invariant(file.grasps.size() + file.invalid_lines.size() ==
                  (split_lines(input).size() + 3) / 4);
  for (const Grasp& grasp : file.grasps) {
    check_invariant(std::isfinite(grasp.x + grasp.y + grasp.w + grasp.h));
    check_invariant(grasp.angle >= 0 && grasp.angle < 180);
  }
}
