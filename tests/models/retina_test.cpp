#include "falconet/models/pointset/retina.h"

#include "falconet/layers/ops.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("sparse class targets give the focal loss of dense one-hot targets") {
  const std::array ground_truth{Object{.label = 2}, Object{.label = 0}};
  ClassTargets classes(3);
  classes.add({Match::Kind::negative}, ground_truth);
  classes.add({Match::Kind::positive, 0}, ground_truth);
  classes.add({Match::Kind::ignored}, ground_truth);
  classes.add({Match::Kind::positive, 1}, ground_truth);
  Random random(1);
  const Tensor logits = Tensor::uniform({4, 3}, -4, 4, random);
  NamedTensors targets;
  const Tensor loss = classes.compute_loss(logits, "class", targets);

  const Tensor one_hot = Tensor::of({4, 3}, {0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0});
  const Tensor weights = Tensor::of({4, 1}, {0.5, 0.5, 0, 0.5});
  testing::check_close(loss.values(), sum(weights * focal_loss(logits, one_hot)).values());
  CHECK(targets.size() == 3);
  CHECK(targets.at("class_negative_weights").values() == std::vector<double>{1, 0, 0, 0});
  CHECK(targets.at("class_positive_indices").values() == std::vector<double>{1, 3});
  CHECK(targets.at("class_positive_labels").values() == std::vector<double>{2, 0});
}

}  // namespace
}  // namespace falconet
