#include "falconet/layers/ops/op_table.h"

#include "falconet/layers/ops.h"

namespace falconet {
namespace {

using Inputs = const std::vector<Tensor>&;

class TableBuilder {
 public:
  /// Adds a case for each list of input shapes. Values are uniform from `low` to 2.
  void add(const std::string& name, const Function& function,
           const std::vector<std::vector<Shape>>& shape_lists, double low = -2) {
    for (const std::vector<Shape>& shapes : shape_lists) {
      OpCase& op = table[name].emplace_back(OpCase{function, {}});
      for (const Shape& shape : shapes)
        op.inputs.push_back(Tensor::uniform(shape, low, 2, random_));
    }
  }

  OpTable table;

 private:
  Random random_{1};
};

/// Fixed values from 0 to 1, in the shape and type of `like`.
Tensor make_constants_like(const Tensor& like) {
  Random random(2);
  return Tensor::uniform(like.shape(), 0, 1, random).to(like.dtype());
}

std::vector<Index> make_labels(const Tensor& rows) {
  std::vector<Index> labels(rows.size(0));
  for (Index r = 0; r < rows.size(0); ++r) labels[r] = 2 * r % rows.size(1);
  return labels;
}

const std::vector<std::vector<Shape>> kUnary{{{3, 7}}, {{0, 3}}, {{70, 501}}};

void add_elementwise(TableBuilder& builder) {
  const std::vector<std::vector<Shape>> pairs{
      {{3, 5}, {3, 5}}, {{2, 1, 5}, {3, 1}}, {{}, {4}}, {{0, 3}, {3}}, {{70, 501}, {501}}};
  builder.add("add", [](Inputs x) { return x[0] + x[1]; }, pairs);
  builder.add("subtract", [](Inputs x) { return x[0] - x[1]; }, pairs);
  builder.add("multiply", [](Inputs x) { return x[0] * x[1]; }, pairs);
  builder.add("divide", [](Inputs x) { return x[0] / x[1]; }, pairs, 0.5);
  builder.add("maximum", [](Inputs x) { return maximum(x[0], x[1]); }, pairs);
  builder.add("minimum", [](Inputs x) { return minimum(x[0], x[1]); }, pairs);
  builder.add("where", [](Inputs x) { return where(x[0] < x[1], x[0], x[1]); }, pairs);
  builder.add("affine", [](Inputs x) { return affine(x[0], -1.5, 2); }, kUnary);
  builder.add("square", [](Inputs x) { return square(x[0]); }, kUnary);
  builder.add("sqrt", [](Inputs x) { return sqrt(x[0]); }, kUnary, 0.1);
  builder.add("pow", [](Inputs x) { return pow(x[0], 1.7); }, kUnary, 0.1);
  builder.add("exp", [](Inputs x) { return exp(x[0]); }, kUnary);
  builder.add("log", [](Inputs x) { return log(x[0]); }, kUnary, 0.1);
  builder.add("abs", [](Inputs x) { return abs(x[0]); }, kUnary);
  builder.add("clamp", [](Inputs x) { return clamp(x[0], -1, 0.5); }, kUnary);
  builder.add("cast", [](Inputs x) { return cast(x[0], DType::float64); }, kUnary);
  builder.add("clone", [](Inputs x) { return x[0].clone(); }, kUnary);
  builder.add("contiguous", [](Inputs x) { return transpose(x[0]).contiguous(); }, kUnary);
  builder.add("gelu", [](Inputs x) { return gelu(x[0]); }, kUnary);
  builder.add("relu", [](Inputs x) { return relu(x[0]); }, kUnary);
  builder.add("leaky_relu", [](Inputs x) { return leaky_relu(x[0]); }, kUnary);
  builder.add("sigmoid", [](Inputs x) { return sigmoid(x[0]); }, kUnary);
  builder.add("tanh", [](Inputs x) { return tanh(x[0]); }, kUnary);
  builder.add("silu", [](Inputs x) { return silu(x[0]); }, kUnary);
  builder.add("softplus", [](Inputs x) { return softplus(x[0]); }, kUnary);
  builder.add(
      "dropout",
      [](Inputs x) {
        Random random(3);
        return dropout(x[0], 0.3, random);
      },
      kUnary);
}

void add_reductions_and_indexing(TableBuilder& builder) {
  const std::vector<std::vector<Shape>> blocks{{{3, 4, 5}}, {{0, 4, 5}}, {{3, 400, 91}}};
  for (const int axis : {1, -1}) {
    builder.add("sum", [=](Inputs x) { return sum(x[0], axis); }, blocks);
    builder.add("mean", [=](Inputs x) { return mean(x[0], axis, KeepAxis::yes); }, blocks);
    builder.add("max", [=](Inputs x) { return max(x[0], axis); }, blocks);
    builder.add("min", [=](Inputs x) { return min(x[0], axis); }, blocks);
    builder.add("topk", [=](Inputs x) { return topk(x[0], 3, axis).values; }, blocks);
    builder.add("sort", [=](Inputs x) { return sort(x[0], axis).values; },
                {{{3, 4, 5}}, {{0, 4, 5}}, {{2, 17, 9}}});
    builder.add(
        "gather",
        [=](Inputs x) {
          return gather(x[0], axis, (4 * make_constants_like(x[0])).to(DType::int64));
        },
        blocks);
    builder.add("select", [=](Inputs x) { return select(x[0], axis, 2); }, blocks);
    builder.add("flip", [=](Inputs x) { return flip(x[0], axis); }, blocks);
    builder.add("pad", [=](Inputs x) { return pad(x[0], axis, 1, 2, 0.5); }, blocks);
    builder.add("unsqueeze", [=](Inputs x) { return unsqueeze(x[0], axis); }, blocks);
    builder.add(
        "squeeze", [=](Inputs x) { return squeeze(slice(x[0], axis, 1, 2), axis); }, blocks);
    builder.add("stack", [=](Inputs x) { return stack(x, axis); },
                {{{2, 3}, {2, 3}, {2, 3}}, {{0, 3}, {0, 3}}});
    builder.add("softmax", [=](Inputs x) { return softmax(x[0], axis); }, blocks);
    builder.add("log_softmax", [=](Inputs x) { return log_softmax(x[0], axis); }, blocks);
    builder.add("slice", [=](Inputs x) { return slice(x[0], axis, 1, 3); }, blocks);
    builder.add(
        "index_select", [=](Inputs x) { return index_select(x[0], axis, {3, 0, 3}); }, blocks);
  }
  builder.add("sum", [](Inputs x) { return sum(x[0]); }, {{{3, 4}}, {{0}}});
  builder.add("mean", [](Inputs x) { return mean(x[0]); }, blocks);
  builder.add("reshape", [](Inputs x) { return reshape(transpose(x[0]), {-1, 4}); }, blocks);
  builder.add("reshape_as", [](Inputs x) { return reshape_as(x[0], transpose(x[0])); }, blocks);
  builder.add("permute", [](Inputs x) { return permute(x[0], {2, 0, 1}); }, blocks);
  builder.add("transpose", [](Inputs x) { return transpose(x[0]); }, blocks);
  builder.add(
      "select_per_row", [](Inputs x) { return select_per_row(x[0], make_labels(x[0])); }, blocks);
  builder.add("broadcast_to", [](Inputs x) { return broadcast_to(x[0], {2, 3, 4, 5}); },
              {{{3, 1, 5}}, {{}}});
  builder.add("concatenate", [](Inputs x) { return concatenate(x, 1); },
              {{{2, 3, 2}, {2, 0, 2}, {2, 1, 2}}});
  builder.add("matmul", [](Inputs x) { return matmul(x[0], x[1]); },
              {{{3, 4}, {4, 5}},
               {{2, 1, 3, 4}, {3, 4, 1}},
               {{0, 3, 4}, {4, 2}},
               {{3, 0}, {0, 2}},
               {{300, 70}, {70, 270}}});
}

void add_attention(TableBuilder& builder) {
  const std::vector<std::vector<Shape>> shapes{{{2, 3, 4}, {2, 5, 4}, {2, 5, 3}},
                                               {{0, 4}, {5, 4}, {5, 3}},
                                               {{2, 3, 37, 16}, {2, 3, 41, 16}, {2, 3, 41, 9}}};
  for (const bool is_causal : {false, true}) {
    builder.add(
        "scaled_dot_product_attention",
        [=](Inputs x) {
          return scaled_dot_product_attention(x[0], x[1], x[2], {.is_causal = is_causal});
        },
        shapes);
  }
}

void add_convolutions(TableBuilder& builder) {
  const auto conv = [&](const Shape& x, Size2d kernel, Index outputs, ConvOptions options) {
    builder.add("conv2d", [=](Inputs in) { return conv2d(in[0], in[1], in[2], options); },
                {{x, {kernel.y, kernel.x, x[3] / options.groups, outputs}, {outputs}}});
  };
  constexpr Activation kRelu = Activation::relu;
  // Implicit GEMM.
  conv({2, 5, 6, 3}, 3, 4, {.padding = 1, .activation = kRelu});
  conv({1, 7, 8, 4}, {2, 3}, 6,
       {.stride = {2, 3}, .padding = {2, 1}, .dilation = {2, 1}, .groups = 2});
  conv({1, 1, 2, 2}, 3, 3, {.stride = 3, .padding = 3});
  conv({0, 5, 5, 16}, 3, 16, {.padding = 1});
  conv({2, 45, 39, 3}, 7, 19, {.stride = 2, .padding = 3});
  conv({3, 9, 11, 301}, 1, 277, {.stride = 2});
  conv({2, 13, 14, 35}, 3, 70, {.stride = 2, .padding = 1});
  conv({5, 1, 1, 19}, 3, 21, {.padding = 1});
  // Winograd, by tiles and by channels.
  conv({1, 11, 12, 16}, 3, 16, {.padding = 1, .activation = kRelu});
  conv({3, 29, 31, 48}, 3, 32, {});
  conv({1, 13, 18, 16}, 3, 80, {.padding = {3, 2}});
  conv({2, 11, 8, 144}, 3, 160, {.padding = 1});
  conv({1, 55, 60, 80}, 3, 208, {.padding = 1});
  // Narrow groups, by Winograd and directly.
  conv({2, 19, 22, 64}, 3, 64, {.padding = 1, .groups = 8, .activation = kRelu});
  conv({3, 41, 37, 32}, 3, 32, {.padding = {0, 2}, .groups = 8});
  conv({1, 5, 4, 16}, 3, 16, {.padding = 1, .groups = 4, .activation = kRelu});
  conv({0, 5, 4, 16}, 3, 16, {.padding = 1, .groups = 4});
  conv({2, 19, 17, 48}, 5, 48, {.padding = 2, .groups = 48});
  conv({2, 6, 7, 29}, 3, 29, {.padding = 1, .groups = 29, .activation = kRelu});
  conv({2, 1, 2, 20}, 3, 20, {.padding = 1, .groups = 5});
  conv({2, 9, 10, 32}, 3, 32, {.padding = 2, .dilation = 2, .groups = 16});
  conv({2, 13, 10, 32}, 3, 32, {.stride = 2, .padding = 1, .groups = 4});
  conv({1, 6, 7, 32}, 3, 32, {.padding = 1, .groups = 2});

  const auto transposed = [&](const Shape& x, Index kernel, Index outputs, ConvOptions options,
                              Size2d output_padding) {
    builder.add(
        "conv_transpose2d",
        [=](Inputs in) { return conv_transpose2d(in[0], in[1], in[2], options, output_padding); },
        {{x, {kernel, kernel, outputs / options.groups, x[3]}, {outputs}}});
  };
  transposed({2, 3, 4, 5}, 2, 3, {.stride = 2, .activation = kRelu}, 0);
  transposed({1, 4, 3, 4}, 3, 6, {.stride = 3, .padding = 1, .dilation = 2, .groups = 2}, {2, 1});
  transposed({0, 3, 3, 4}, 2, 3, {.stride = 2}, 0);
  transposed({2, 11, 12, 32}, 3, 16, {.padding = 1}, 0);
  transposed({2, 7, 6, 16}, 4, 16, {.stride = 2, .padding = 1, .groups = 16}, 0);

  builder.add("linear", [](Inputs x) { return linear(x[0], x[1], x[2], kRelu); },
              {{{2, 3, 5}, {5, 4}, {4}}, {{0, 5}, {5, 4}, {4}}});
  builder.add("linear", [](Inputs x) { return linear(x[0], x[1], {}); }, {{{801, 530}, {530, 21}}});
}

void add_deformable(TableBuilder& builder) {
  const auto conv = [&](const Shape& x, Size2d kernel, Size2d output, ConvOptions options) {
    builder.add(
        "deform_conv2d",
        [=](Inputs in) { return deform_conv2d(in[0], in[1], in[2], in[3], options); },
        {{x, {x[0], output.y, output.x, 2 * kernel.area()}, {kernel.y, kernel.x, x[3], 5}, {5}}});
  };
  conv({2, 3, 4, 3}, 3, {3, 4}, {.padding = 1});
  conv({1, 7, 8, 2}, {2, 3}, {4, 3}, {.stride = {2, 3}, .padding = 1, .dilation = {2, 1}});
  conv({0, 3, 4, 3}, 3, {3, 4}, {.padding = 1});
  conv({2, 9, 7, 75}, 3, {9, 7}, {.padding = 1});

  const Tensor sources = Tensor::of({3, 2}, {1, 0, 0, 1, 1, 0}, DType::int64);
  builder.add(
      "sample_points", [=](Inputs x) { return sample_points({x[0], x[1]}, sources, x[2] + 1); },
      {{{2, 4, 3, 3}, {2, 2, 2, 3}, {3, 5, 2}}, {{2, 4, 3, 131}, {2, 2, 2, 131}, {3, 90, 2}}});
  builder.add("deform_conv_at",
              [=](Inputs x) {
                return deform_conv_at({x[0], x[1]}, sources, x[2] + 1, x[3], {}, Activation::relu);
              },
              {{{2, 4, 3, 3}, {2, 2, 2, 3}, {3, 5, 2}, {5, 1, 3, 4}}});
}

void add_norms(TableBuilder& builder) {
  const auto add = [&](const std::string& name, auto norm) {
    builder.add(
        name, [=](Inputs x) { return norm(x, NormOptions{}); },
        {{{2, 3, 3, 6}, {6}, {6}}, {{0, 2, 2, 6}, {6}, {6}}, {{3, 31, 29, 42}, {42}, {42}}});
    builder.add(name, [=](Inputs x) { return norm(x, NormOptions{x[3], Activation::relu}); },
                {{{2, 2, 3, 18}, {18}, {18}, {2, 2, 3, 18}}});
  };
  add("batch_norm",
      [](Inputs x, const NormOptions& o) { return batch_norm(x[0], x[1], x[2], {}, o); });
  add("group_norm",
      [](Inputs x, const NormOptions& o) { return group_norm(x[0], x[1], x[2], 3, o); });
  builder.add("layer_norm", [](Inputs x) { return layer_norm(x[0], x[1], x[2]); },
              {{{2, 3, 5}, {5}, {5}}, {{0, 5}, {5}, {5}}, {{3, 131, 97}, {97}, {97}}});
  add("frozen_norm", [](Inputs x, const NormOptions& o) {
    return frozen_norm(x[0], x[1], x[2], {make_constants_like(x[1]), 2 - make_constants_like(x[1])},
                       o);
  });
}

void add_sampling(TableBuilder& builder) {
  const std::vector<std::vector<Shape>> images{{{2, 5, 6, 3}}, {{0, 5, 6, 3}}, {{2, 23, 31, 75}}};
  const PoolOptions overlapping{.kernel = 3, .stride = 2, .padding = 1};
  builder.add("max_pool2d", [=](Inputs x) { return max_pool2d(x[0], overlapping); }, images);
  builder.add("avg_pool2d", [=](Inputs x) { return avg_pool2d(x[0], overlapping); }, images);
  builder.add("global_avg_pool", [](Inputs x) { return global_avg_pool(x[0]); }, images);
  builder.add(
      "upsample_nearest", [](Inputs x) { return upsample_nearest(x[0], {10, 13}); }, images);
  builder.add(
      "upsample_bilinear", [](Inputs x) { return upsample_bilinear(x[0], {10, 13}); }, images);

  const std::vector<std::vector<Shape>> maps{{{2, 8, 6, 3}, {2, 4, 3, 3}},
                                             {{2, 24, 30, 75}, {2, 12, 15, 75}}};
  builder.add(
      "gather_patches",
      [](Inputs x) { return gather_patches(x, {{0, 1, 0, 0}, {1, 0, 2, 1}, {0, 1, 1, 1}}, 3); },
      maps);
  const std::vector<Roi> sample_rois{
      {0, {1.3, 2.1, 9.7, 12.4}}, {1, {-6, -3, 20.5, 41}}, {1, {7, 8, 7.5, 8.2}}};
  for (const std::vector<Roi>& rois : {sample_rois, std::vector<Roi>()}) {
    for (const RoiOptions options :
         {RoiOptions{3, RoiMethod::half_pixel, 1}, RoiOptions{2, RoiMethod::half_pixel, 0},
          RoiOptions{3, RoiMethod::unaligned, 2}, RoiOptions{3, RoiMethod::corners, 1}}) {
      builder.add("roi_align", [=](Inputs x) { return roi_align(x[0], 4, rois, options); }, maps);
    }
    builder.add("roi_pool", [=](Inputs x) { return roi_pool(x[0], 4, rois, 3); }, maps);
    builder.add(
        "pyramid_roi_align", [=](Inputs x) { return pyramid_roi_align({x}, rois, {3}, {48}); },
        maps);
  }
}

void add_losses(TableBuilder& builder) {
  builder.add(
      "cross_entropy", [](Inputs x) { return cross_entropy(x[0], make_labels(x[0])); }, kUnary);
  builder.add(
      "binary_cross_entropy",
      [](Inputs x) { return binary_cross_entropy(x[0], make_constants_like(x[0])); }, kUnary);
  builder.add(
      "focal_loss", [](Inputs x) { return focal_loss(x[0], make_constants_like(x[0]) < 0.3); },
      kUnary);
  builder.add(
      "focal_confidence_loss",
      [](Inputs x) { return focal_confidence_loss(x[0], make_constants_like(x[0])); }, kUnary);
  builder.add(
      "mse_loss", [](Inputs x) { return mse_loss(x[0], make_constants_like(x[0])); }, kUnary);
  builder.add("l1_loss", [](Inputs x) { return l1_loss(x[0], make_constants_like(x[0])); }, kUnary);
  builder.add(
      "smooth_l1_loss",
      [](Inputs x) { return smooth_l1_loss(x[0], make_constants_like(x[0]), 0.7); }, kUnary);
  builder.add(
      "giou_loss",
      [](Inputs x) {
        const auto boxes = [](const Tensor& corner, const Tensor& size) {
          return concatenate({corner, corner + size}, 1);
        };
        return giou_loss(boxes(x[0], x[1]),
                         boxes(make_constants_like(x[0]), 1.5 - make_constants_like(x[0])));
      },
      {{{15, 2}, {15, 2}}, {{0, 2}, {0, 2}}}, 0.1);
}

}  // namespace

OpTable make_op_table() {
  TableBuilder builder;
  add_elementwise(builder);
  add_reductions_and_indexing(builder);
  add_attention(builder);
  add_convolutions(builder);
  add_deformable(builder);
  add_norms(builder);
  add_sampling(builder);
  add_losses(builder);
  return std::move(builder.table);
}

}  // namespace falconet
