// For the pages on autograd, gradient checking, convolution and optimizers.
#include "falconet/train/optim/orthogonalize.h"
#include "figures.h"

namespace falconet::figures {
namespace {

/// Gradient descent on the GIoU loss moves a box onto a target that it does not overlap at first.
void draw_descent(const Path& file) {
  const SyntheticSample shapes(Task::boxes, 128, kShapesSeed);
  const Box gt_box = shapes.objects()[0].box;
  const Tensor target = Tensor::of({1, 4}, {gt_box.x1, gt_box.y1, gt_box.x2, gt_box.y2});
  const double x = gt_box.centre().x < 64 ? 90 : 8;
  const double y = gt_box.centre().y < 64 ? 100 : 8;
  Tensor corners = Tensor::of({1, 4}, {x, y, x + 30, y + 20});

  Panel trajectory("A box, every tenth step", shapes.image);
  trajectory.draw_box(gt_box, {kBlack, 3});
  Polygon losses;
  constexpr int kStepCount = 200;
  for (int step = 0; step <= kStepCount; ++step) {
    corners = corners.with_grad();
    const Tensor loss = giou_loss(corners, target);
    loss.backward();
    const Pen pen = step == 0            ? Pen{kRed, 2}
                    : step == kStepCount ? Pen{kGreen, 2}
                                         : Pen{kBlue, 0.6};
    if (step % 10 == 0) trajectory.draw_box(to_boxes(corners.detach())[0], pen);
    losses.push_back({1.0 * step, loss.item()});
    corners = corners.detach() - 200 * loss.item() * corners.grad();
  }
  Panel chart("GIoU loss", {"step", {0, 50, 100, 150, 200}}, {"1 - GIoU", {0, 0.5, 1, 1.5, 2}});
  chart.draw_line(losses, {kBlue, 2});
  write_figure(file, {trajectory, chart}, {{kBlack, "target"}, {kRed, "start"}, {kGreen, "end"}});
}

void draw_gradcheck(const Path& file) {
  Random random(0);
  const Tensor x = Tensor::normal({64}, 1, random);
  Panel errors("Gradient check of tanh", {"log10 of the step h", {-12, -9, -6, -3, 0}},
               {"log10 of the maximum error", {-12, -9, -6, -3, 0, 3}});
  for (const DType dtype : {DType::float64, DType::float32}) {
    const Function function = [&](const std::vector<Tensor>& in) {
      return cast(tanh(cast(in[0], dtype)), DType::float64);
    };
    Polygon curve;
    for (int quarter_decades = -48; quarter_decades <= 0; ++quarter_decades) {
      const double step = std::pow(10, quarter_decades / 4.0);
      curve.push_back({quarter_decades / 4.0,
                       std::log10(gradcheck(function, {x}, {.step = step}).worst_error)});
    }
    errors.draw_line(curve, {dtype == DType::float64 ? kBlue : kRed, 2});
  }

  Panel relu_chart("The derivative of relu near 0", {"x / h", {-3, -2, -1, 0, 1, 2, 3}},
                   {"derivative", {0, 0.5, 1}});
  std::vector<double> x_values(240);
  for (size_t i = 0; i < x_values.size(); ++i)
    x_values[i] = (static_cast<double>(i) + 0.5) / 40 - 3;
  const Tensor inputs = Tensor::of({std::ssize(x_values)}, x_values).with_grad();
  sum(relu(inputs)).backward();
  const auto plot = [&](const Tensor& derivatives, const Pen& pen) {
    Polygon curve;
    for (const double derivative : derivatives.values())
      curve.push_back({x_values[curve.size()], derivative});
    relu_chart.draw_line(curve, pen);
  };
  plot((relu(inputs + 1) - relu(inputs - 1)) / 2, {kAmber, 4});
  plot(inputs.grad(), {kBlack, 1.5});
  write_figure(file, {errors, relu_chart},
               {{kBlue, "float64"},
                {kRed, "float32"},
                {kBlack, "backward pass"},
                {kAmber, "central difference"}});
}

/// The RMS error of float32 at each of the 4 x 4 positions in a Winograd output tile.
Panel draw_rounding_errors() {
  Random random(0);
  const Tensor x = Tensor::normal({1, 34, 34, 64}, 1, random);
  const Tensor w = Tensor::normal({3, 3, 64, 64}, 1.0 / 24, random);  // Outputs have std 1.
  const Tensor exact = conv2d(x.to(DType::float64), w.to(DType::float64), {}, {.padding = 1});
  const Tensor error = conv2d(x, w, {}, {.padding = 1}).to(DType::float64) - exact;
  const Tensor complete_tiles = slice(slice(square(error), 1, 0, 32), 2, 0, 32);
  const Tensor by_position = permute(reshape(complete_tiles, {8, 4, 8, 4, 64}), {1, 3, 0, 2, 4});
  const Tensor rms_errors = sqrt(mean(reshape(by_position, {16, -1}), 1));

  Panel panel("RMS rounding error in a tile, x 1e-6",
              (0.6 * rms_errors / max(rms_errors)).values());
  const std::vector<double> values = rms_errors.values();
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 4; ++column)
      panel.draw_text({column + 0.5, row + 0.5},
                      fmt::format("{:.2f}", 1e6 * values[4 * row + column]));
  }
  return panel;
}

void draw_convolution(const Path& file) {
  constexpr int kSize = 32;
  const SyntheticSample shapes(Task::boxes, 4 * kSize, kPairSeed);
  const Tensor gray = avg_pool2d(mean(shapes.batch.pixels, 3, KeepAxis::yes), {.kernel = 4});
  const Tensor edge_filter = Tensor::of({3, 3, 1, 1}, {0, -1, 0, -1, 4, -1, 0, -1, 0});
  const auto normalize = [](const Tensor& feature_map) {
    const Tensor shifted = feature_map - min(feature_map);
    return (0.8 * shifted / max(shifted)).values();
  };

  Panel input("Input: tiles of 6 x 6 overlap", normalize(-gray));
  Panel output("Output of an edge filter: tiles of 4 x 4",
               normalize(abs(conv2d(gray, edge_filter, {}, {.padding = 1}))));
  output.draw_grid(output.view(), kSize / 4);
  for (const auto& [x, color] : {std::pair{12.0, kRed}, {16.0, kAmber}}) {
    input.draw_box({x - 1, 11, x + 5, 17}, {color, 2.5});
    output.draw_box({x, 12, x + 4, 16}, {color, 2.5});
  }
  write_figure(file, {input, output, draw_rounding_errors()});
}

/// The singular values of a diagonal matrix are its diagonal entries, so no SVD is needed.
Panel draw_singular_values() {
  constexpr Index kSize = 64;
  const auto get_diagonal = [](const Tensor& matrix) { return matrix.view({kSize}, {kSize + 1}); };
  std::vector<double> scales(kSize);
  for (Index i = 0; i < kSize; ++i) scales[i] = std::pow(10, -3.0 * i / kSize);
  const Tensor gradient = Tensor::zeros({kSize, kSize});
  get_diagonal(gradient).copy_from(Tensor::of({kSize}, scales));

  Panel panel("Singular values of a gradient", {"index, in descending order", {0, 16, 32, 48, 64}},
              {"singular value", {0, 0.25, 0.5, 0.75, 1, 1.25}});
  for (const auto& [matrix, color] :
       {std::pair{gradient, kBlack}, {orthogonalize(gradient), kBlue}}) {
    double index = 0;
    for (const double value : get_diagonal(matrix).values())
      panel.draw_dot({++index, value}, color);
  }
  return panel;
}

/// Linear regression on ill-conditioned inputs, whose scales span a factor of 100. Each optimizer
/// gets the best of several learning rates, with linear decay to 0.
Panel draw_loss_curves() {
  constexpr Index kWidth = 32;
  constexpr int kStepCount = 100;
  Random random(0);
  std::vector<double> scales(kWidth);
  for (Index i = 0; i < kWidth; ++i) scales[i] = std::pow(10, -2.0 * i / kWidth);
  const Tensor x = matmul(Tensor::normal({256, kWidth}, 1, random) * Tensor::of({kWidth}, scales),
                          Tensor::normal({kWidth, kWidth}, 1, random));
  const Tensor y = matmul(x, Tensor::normal({kWidth, kWidth}, 0.1, random));
  const auto compute_loss_curve = [&](OptimizerKind kind, double learning_rate) {
    const Tensor w = Tensor::zeros({kWidth, kWidth}).with_grad();
    Optimizer optimizer({{"w", w}}, {.kind = kind, .weight_decay = 0});
    Polygon curve;
    for (int step = 0; step <= kStepCount; ++step) {
      const Tensor loss = mean(square(matmul(x, w) - y));
      curve.push_back({1.0 * step, std::log10(loss.item())});
      loss.backward();
      optimizer.step(learning_rate * (kStepCount - step) / kStepCount);
    }
    return curve;
  };

  Panel panel("Fitting a linear layer", {"step", {0, 25, 50, 75, 100}},
              {"log10 of the loss", {-6, -4, -2, 0, 2}});
  for (const auto& [kind, color] : {std::pair{OptimizerKind::sgd, kRed},
                                    {OptimizerKind::adamw, kAmber},
                                    {OptimizerKind::muon, kBlue}}) {
    std::vector<Polygon> curves;
    for (const double learning_rate : {0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0})
      curves.push_back(compute_loss_curve(kind, learning_rate));
    panel.draw_line(
        std::ranges::min(curves, {}, [](const Polygon& curve) { return curve.back().y; }),
        {color, 2});
  }
  return panel;
}

}  // namespace

void draw_engine_figures(const Path& output_directory) {
  draw_descent(output_directory / "descent.svg");
  draw_gradcheck(output_directory / "gradcheck.svg");
  draw_convolution(output_directory / "convolution.svg");
  write_figure(output_directory / "optimizers.svg", {draw_singular_values(), draw_loss_curves()},
               {{kBlack, "gradient"}, {kRed, "SGD"}, {kAmber, "AdamW"}, {kBlue, "Muon"}});
}

}  // namespace falconet::figures
