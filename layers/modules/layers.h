// Layers with parameters, and dropout.
#pragma once

#include <optional>

#include "falconet/layers/modules/module.h"
#include "falconet/layers/ops/image/conv.h"
#include "falconet/layers/ops/image/norm.h"

namespace falconet {

/// The standard deviation of a layer's uniform weight initialization. The default is He (Kaiming)
/// initialization, sqrt(2 / fan_in), before a ReLU, which preserves the activations' variance
/// across layers, and sqrt(1 / fan_in) otherwise.
using WeightInitStd = std::optional<double>;

class Linear : public Module {
 public:
  struct Options {
    /// PyTorch's in_features, or H, W, C for a layer that flattens feature maps. Weight files
    /// flatten in C, H, W order.
    Shape inputs;
    Index outputs;
    Activation activation = Activation::none;
    WeightInitStd deviation;
  };

  Linear(const Options& options, Random& random);

  /// [..., inputs] -> [..., outputs]
  Tensor operator()(const Tensor& x) const;

  Tensor weight, bias;

 private:
  Activation activation_;
};

class Conv2d : public Module {
 public:
  struct Options {
    Index inputs, outputs;  ///< PyTorch's in_channels and out_channels.
    Index kernel = 3;
    Index stride = 1;
    std::optional<Index> padding;  ///< The default is "same" padding at stride 1.
    Index dilation = 1;
    Index groups = 1;
    bool bias = true;
    Activation activation = Activation::none;
    WeightInitStd deviation;
  };

  Conv2d(const Options& options, Random& random);
  Tensor operator()(const Tensor& x) const;

  /// The output at only the center of each patch: [R, K, K, inputs] -> [R, outputs].
  Tensor forward_at_centers(const Tensor& patches) const;

  const ConvOptions& options() const { return options_; }

  Tensor weight, bias;

 private:
  ConvOptions options_;
};

class ConvTranspose2d : public Module {
 public:
  /// `options.padding` defaults to 0.
  ConvTranspose2d(const Conv2d::Options& options, Random& random);
  Tensor operator()(const Tensor& x) const;

  Tensor weight, bias;

 private:
  ConvOptions options_;
};

enum class NormKind { batch, frozen, group, none };

/// The names of NormKind, for settings.
inline const std::vector<std::string> kNormNames{"batch", "frozen", "group", "none"};

/// Batch norm, frozen batch norm, group norm or the identity, selected by NormKind.
class Norm : public Module {
 public:
  /// Group norm uses up to 32 groups, with at least 4 channels per group if possible.
  Norm(NormKind kind, Index channels, double initial_weight = 1);
  Tensor operator()(const Tensor& x, const NormOptions& options = {}) const;

  void fix_statistics() override { set_training(false); }
  /// True if the layer normalizes with its running statistics instead of batch statistics.
  bool is_frozen() const { return running.mean.defined() && !training(); }

  Tensor weight, bias;
  RunningStatistics running;

 private:
  NormKind kind_;
};

/// Layer normalization over the last axis, with a trainable weight and bias, like nn.LayerNorm.
class LayerNorm : public Module {
 public:
  explicit LayerNorm(Index channels, double epsilon = 1e-5);

  /// [..., channels] -> [..., channels]
  Tensor operator()(const Tensor& x) const;

  Tensor weight, bias;

 private:
  double epsilon_;
};

/// A convolution, a norm and an activation. The convolution has a bias only if there is no norm.
class ConvNorm : public Module {
 public:
  struct Options {
    Conv2d::Options conv;
    NormKind norm = NormKind::batch;
    std::string conv_name = "0";
    std::string norm_name = "1";
    double initial_norm_weight = 1;
  };

  ConvNorm(const Options& options, Random& random);

  /// `residual`, if defined, is added before the activation.
  Tensor operator()(const Tensor& x, const Tensor& residual = {}) const;

 private:
  Conv2d conv_;
  Norm norm_;
  Activation activation_;
  bool has_norm_;
};

class Dropout : public Module {
 public:
  explicit Dropout(double probability) : probability_(probability) {}
  Tensor operator()(const Tensor& x, Random& random) const;

 private:
  double probability_;
};

}  // namespace falconet
