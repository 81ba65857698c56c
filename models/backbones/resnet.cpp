#include "falconet/models/backbones/resnet.h"

#include <array>

#include "falconet/layers/ops.h"

namespace falconet {
namespace {

enum class StemType {
  pooled,   ///< 7 x 7 at stride 2, then max pooling.
  strided,  ///< Two 3 x 3 at stride 2: an eighth of the FLOPs at this width.
};

enum class BlockType {
  basic,       ///< 3 x 3, 3 x 3.
  bottleneck,  ///< 1 x 1 reduction, 3 x 3, 1 x 1 expansion to four times the stage's width.
  grouped,     ///< ResNeXt's bottleneck: twice the inner width, in 32 groups.
};

struct ResNetVariant {
  std::string_view name;
  BlockType block_type;
  std::array<int, 4> block_counts;
  std::string_view pretrained;
  Index width = 64;  ///< The first stage's channel count; each later stage doubles it.
  StemType stem = StemType::pooled;
};

constexpr std::array kVariants{
    ResNetVariant{"light", BlockType::basic, {1, 1, 2, 1}, "", 32, StemType::strided},
    ResNetVariant{"resnet18", BlockType::basic, {2, 2, 2, 2}, "timm/resnet18.a1_in1k"},
    ResNetVariant{"resnet34", BlockType::basic, {3, 4, 6, 3}, "timm/resnet34.a1_in1k"},
    ResNetVariant{"resnet50", BlockType::bottleneck, {3, 4, 6, 3}, "timm/resnet50.a1_in1k"},
    ResNetVariant{"resnet101", BlockType::bottleneck, {3, 4, 23, 3}, "timm/resnet101.a1_in1k"},
    ResNetVariant{"resnext50", BlockType::grouped, {3, 4, 6, 3}, "timm/resnext50_32x4d.a1h_in1k"},
    ResNetVariant{
        "resnext101", BlockType::grouped, {3, 4, 23, 3}, "timm/resnext101_32x4d.gluon_in1k"},
};

const ResNetVariant& get_variant(std::string_view name) {
  const auto* variant = std::ranges::find(kVariants, name, &ResNetVariant::name);
  require(variant != kVariants.end(), "unknown backbone {}", name);
  return *variant;
}

std::vector<Conv2d::Options> make_residual_branch(BlockType block_type, Index inputs, Index width,
                                                  Index stride) {
  if (block_type == BlockType::basic) return {{inputs, width, 3, stride}, {width, width, 3}};
  const Index groups = block_type == BlockType::grouped ? 32 : 1;
  const Index inner_channels =
      block_type == BlockType::grouped ? round_up(2 * width, groups) : width;
  return {{inputs, inner_channels, 1},
          {.inputs = inner_channels,
           .outputs = inner_channels,
           .kernel = 3,
           .stride = stride,
           .groups = groups},
          {inner_channels, 4 * width, 1}};
}

/// Layer `index` of a sequence with torchvision's names: conv1, bn1, conv2, bn2, ...
ConvNorm::Options make_numbered_layer(Conv2d::Options conv, NormKind norm, size_t index) {
  conv.activation = Activation::relu;
  return {conv, norm, fmt::format("conv{}", index + 1), fmt::format("bn{}", index + 1)};
}

}  // namespace

std::vector<std::string> get_resnet_names() {
  std::vector<std::string> names;
  names.reserve(kVariants.size());
  for (const ResNetVariant& variant : kVariants) names.emplace_back(variant.name);
  return names;
}

std::optional<std::string> get_pretrained_weights_name(std::string_view backbone) {
  const auto* variant = std::ranges::find(kVariants, backbone, &ResNetVariant::name);
  if (variant == kVariants.end() || variant->pretrained.empty()) return std::nullopt;
  return std::string(variant->pretrained);
}

std::optional<std::string> identify_backbone(const NamedTensors& weights) {
  constexpr std::string_view kMarker = "layer3.0.conv2.weight";  // Present in every variant.
  const auto marker =
      std::ranges::find_if(weights, [&](const auto& w) { return w.first.ends_with(kMarker); });
  if (marker == weights.end() || marker->second.rank() != 4) return std::nullopt;
  const std::string prefix = marker->first.substr(0, marker->first.size() - kMarker.size());
  const auto has_conv = [&](int stage, int block, int conv) {
    return weights.contains(
        fmt::format("{}layer{}.{}.conv{}.weight", prefix, stage + 1, block, conv));
  };
  const bool is_grouped = marker->second.size(0) != marker->second.size(1);
  const BlockType block_type = !has_conv(2, 0, 3) ? BlockType::basic
                               : is_grouped       ? BlockType::grouped
                                                  : BlockType::bottleneck;
  for (const ResNetVariant& variant : kVariants) {
    const auto stage_matches = [&](int stage) {
      return has_conv(stage, variant.block_counts[stage] - 1, 1) &&
             !has_conv(stage, variant.block_counts[stage], 1);
    };
    if (variant.block_type == block_type && std::ranges::all_of(std::array{0, 1, 2}, stage_matches))
      return std::string(variant.name);
  }
  return std::nullopt;
}

ResidualBlock::ResidualBlock(const std::vector<Conv2d::Options>& branch, NormKind norm,
                             Random& random) {
  Index stride = 1;
  for (const Conv2d::Options& conv : branch) {
    ConvNorm::Options layer = make_numbered_layer(conv, norm, branch_.size());
    // Bottleneck blocks start near the identity; otherwise each would amplify perturbations.
    if (branch_.size() == 2) layer.initial_norm_weight = 0.1;
    add_module("", branch_.emplace_back(layer, random));
    stride *= conv.stride;
  }
  const Conv2d::Options projection{branch.front().inputs, branch.back().outputs, 1, stride};
  if (stride != 1 || projection.inputs != projection.outputs) {
    add_module("downsample", shortcut_.emplace(ConvNorm::Options{projection, norm}, random));
  }
}

Tensor ResidualBlock::operator()(const Tensor& x) const {
  Tensor y = x;
  for (size_t index = 0; index + 1 < branch_.size(); ++index) y = branch_[index](y);
  return branch_.back()(y, shortcut_ ? (*shortcut_)(x) : x);
}

ResNet::ResNet(const TrunkOptions& options, int last_level, Random& random) {
  const ResNetVariant& variant = get_variant(options.name);
  const Index width = options.scale_channels(variant.width);

  has_max_pool_ = variant.stem == StemType::pooled;
  const auto stem =
      has_max_pool_ ? std::vector<Conv2d::Options>{{3, width, 7, 2}}
                    : std::vector<Conv2d::Options>{{3, width / 2, 3, 2}, {width / 2, width, 3, 2}};
  for (size_t index = 0; index < stem.size(); ++index) {
    add_module("",
               stem_.emplace_back(make_numbered_layer(stem[index], options.norm, index), random));
    if (options.frozen_stages >= 1) stem_.back().freeze();
  }

  Index channels = width;
  for (int stage = 0; stage <= last_level - kFirstLevel; ++stage) {
    ModuleList<ResidualBlock>& blocks = stages_.emplace_back();
    add_module(fmt::format("layer{}", stage + 1), blocks);
    for (int index = 0; index < variant.block_counts[stage]; ++index) {
      const auto branch = make_residual_branch(variant.block_type, channels, width << stage,
                                               stage > 0 && index == 0 ? 2 : 1);
      blocks.emplace_back(branch, options.norm, random);
      channels = branch.back().outputs;
    }
    if (options.frozen_stages >= stage + 2) blocks.freeze();
    stage_channels_.push_back(channels);
  }
}

std::vector<Tensor> ResNet::operator()(const Tensor& images) const {
  Tensor x = images;
  for (const ConvNorm& layer : stem_) x = layer(x);
  if (has_max_pool_) x = max_pool2d(x, {.kernel = 3, .stride = 2, .padding = 1});
  std::vector<Tensor> outputs;
  for (const auto& blocks : stages_) {
    for (const ResidualBlock& block : blocks) x = block(x);
    outputs.push_back(x);
  }
  return outputs;
}

}  // namespace falconet
