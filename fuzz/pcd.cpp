#include "falconet/data/rgbd/point_cloud.h"
#include "target.h"

void falconet::fuzz::fuzz_input(std::string_view input) {
  const PointCloud cloud = parse_point_cloud(input, {4, 3});
  check_invariant(cloud.depth.values.size() == 12 && cloud.color.values.size() == 12);
  for (const float depth : cloud.depth.values) check_invariant(!(depth < 0));
}
