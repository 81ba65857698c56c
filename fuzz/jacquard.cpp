#include "falconet/data/formats/grasp/jacquard.h"

#include <cmath>

#include "target.h"

void falconet::fuzz::exercise(std::string_view input) {
  const GraspFile file = parse_jacquard(input);
  expect(file.grasps.size() + file.faulty_lines.size() == split_lines(input).size());
  for (const Grasp& grasp : file.grasps) {
    expect(std::isfinite(grasp.x + grasp.y + grasp.w + grasp.h));
    expect(grasp.angle >= 0 && grasp.angle < 180);
  }
}
