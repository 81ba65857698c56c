#include "falconet/models/pointset/contour_head.h"
#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("each point of the contour stage moves to its highest-scoring node") {
  // Twelve points make a grid of 4 x 4 nodes. Both layers are the identity, so the map holds the
  // scores, and at stride 8 each of its cells lies on a node of the anchor (4, 4) to (28, 28).
  Random random(0);
  ContourHead head({.convolutions = 1, .width = 8}, 8, 12, random);
  head.set_training(false);
  for (const auto& [name, weight] : head.parameters()) {
    if (weight.rank() != 4) continue;
    weight.copy_from(Tensor::zeros({}));
    weight.detach().view({8}, {9}, 4 * 8 * 8).copy_from(Tensor::full({}, 1));
  }
  const Tensor logits = Tensor::zeros({1, 4, 4, 8});
  const auto set_peak = [&](int channel, int row, int column) {
    logits.data<float>()[(row * 4 + column) * 8 + channel] = 50;
  };
  for (int line = 0; line < 4; ++line) {
    set_peak(0, line == 2 ? 1 : 0, line);  // The top has a dent in column 2,
    set_peak(1, 3, line);
    set_peak(2, line, line == 1 ? 2 : 3);  // and the right side one in row 1.
    set_peak(3, line, 0);
  }
  set_peak(3, 2, 1);  // Two nodes tie for the left point of row 2.
  set_peak(4, 0, 0);
  set_peak(5, 0, 3);
  set_peak(6, 3, 3);
  set_peak(7, 3, 0);

  constexpr double half_size = 12 / 1.12;  // Of the box whose anchor that is.
  const Tensor boxes =
      Tensor::of({1, 4}, {16 - half_size, 16 - half_size, 16 + half_size, 16 + half_size});
  const std::vector<double> corners = head.predict_polygons({{logits}, 3}, boxes).values();
  testing::check_close(corners, {4,  4,  12, 4,  20, 12, 28, 4,  20, 12, 28, 20,
                                 28, 28, 20, 28, 12, 28, 4,  28, 8,  20, 4,  12},
                       1e-4);
}

}  // namespace
}  // namespace falconet
