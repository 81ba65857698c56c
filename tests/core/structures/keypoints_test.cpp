#include "falconet/core/structures/keypoints.h"

#include "tests/support/common.h"

namespace falconet {
namespace {

using Names = std::vector<std::string>;
using FlipIndices = std::vector<int>;

TEST_CASE("get_flip_indices pairs keypoints for every left/right naming convention") {
  CHECK(get_flip_indices(get_coco_skeleton().names) ==
        FlipIndices{0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15});
  for (const Names& pair : {Names{"Left eye", "right_eye"},
                            {"LShoulder", "RShoulder"},
                            {"l_leg", "r_leg"},
                            {"earL", "earR"},
                            {"lwrist", "rwrist"},
                            {"L1", "R1"},
                            {"rear-left-leg", "rear-right-leg"},
                            {"lefthand", "righthand"},
                            {"LEFT_HIP", "RIGHT_HIP"}}) {
    CAPTURE(pair[0]);
    CHECK(get_flip_indices(pair) == FlipIndices{1, 0});
  }
  CHECK(get_flip_indices(Names{"left", "left", "right", ""}) == FlipIndices{2, 1, 0, 3});
  CHECK_FALSE(get_flip_indices(Names{"0", "1", "left_eye", "nose", "nose"}).has_value());
  CHECK_FALSE(get_flip_indices({}).has_value());
}

TEST_CASE("keypoints with COCO names get COCO's OKS sigmas") {
  CHECK(get_default_oks_sigmas(Names{"Left Hip", "rightWrist", "tail"}) ==
        std::vector{.107, .062, .079});
}

TEST_CASE("OKS is a mean of Gaussians over the labeled keypoints") {
  const Pose ground_truth{{{0, 0}}, {{10, 10}, Visibility::occluded}, {{}, Visibility::unlabeled}};
  const Pose prediction{{{3, 4}}, {{10, 10}}, {{99, 99}}};
  const std::vector oks_sigmas{0.25, 0.1, 0.1};
  CHECK(oks(ground_truth, prediction, 50, oks_sigmas) == doctest::Approx((std::exp(-1) + 1) / 2));
  CHECK(oks(ground_truth, prediction, 0, oks_sigmas) == 0.5);
  CHECK(oks(Pose(3, ground_truth[2]), prediction, 50, oks_sigmas) == 0);
  CHECK_ERROR(oks(ground_truth, {}, 50, oks_sigmas),
              "ground_truth has 3 keypoints, prediction has 0");
}

}  // namespace
}  // namespace falconet
