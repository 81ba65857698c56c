#include "falconet/layers/ops/loss.h"

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/elementwise.h"
#include "falconet/core/kernels/simd/math.h"
#include "falconet/layers/ops/activation.h"
#include "falconet/layers/ops/arithmetic.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet {
namespace {

namespace math = kernels::math;

void check_target(std::string_view op, const Tensor& prediction, const Tensor& target) {
  require(prediction.shape() == target.shape(), "{}: prediction is {} but target is {}", op,
          prediction.shape(), target.shape());
}

/// loss = function(x, t) for each prediction x and target t, where dloss/dx = derivative(x, t).
template <class Function, class Derivative>
Tensor elementwise_loss(std::string_view op, const Tensor& prediction, const Tensor& target,
                        Function function, Derivative derivative) {
  check_target(op, prediction, target);
  const auto backward = [=, x = prediction.detach(), t = target.detach()](const Tensor& d_loss) {
    const auto chain_rule = [=]<class T>(T d, T left, T right) -> T {
      return d * derivative(left, right);
    };
    return Gradients{kernels::map(op, chain_rule, d_loss, x, t)};
  };
  return record(op, kernels::map(op, function, prediction, target), {prediction}, backward);
}

/// Binary cross-entropy in terms of the logit x is softplus(x) - t x, and its derivative is p - t.
constexpr auto kCrossEntropy = [](auto x, auto t) { return math::softplus(x) - t * x; };

}  // namespace

Tensor cross_entropy(const Tensor& logits, const std::vector<Index>& labels) {
  require(logits.rank() == 2 && logits.size(0) == std::ssize(labels),
          "cross_entropy: logits are {} but there are {} labels", logits.shape(), labels.size());
  for (const Index label : labels) {
    require(0 <= label && label < logits.size(1),
            "cross_entropy: label {} is not one of {} classes", label, logits.size(1));
  }
  // dloss/dlogits = softmax(logits), minus 1 at the label.
  const Tensor log_p = log_softmax(logits.detach());
  return record(
      "cross_entropy", -select_per_row(log_p, labels), {logits}, [=](const Tensor& d_loss) {
        const Tensor d = reshape(d_loss, {log_p.size(0), 1});
        const Tensor dx = kernels::map(
            "cross_entropy", [](auto y, auto scale) { return scale * math::exp(y); }, log_p, d);
        dispatch_dtype(dx.dtype(), [&]<class T>() {
          T* row = dx.data<T>();
          const T* scale = d.data<T>();
          for (size_t r = 0; r < labels.size(); ++r, row += dx.size(1)) row[labels[r]] -= scale[r];
        });
        return Gradients{dx};
      });
}

Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets) {
  return elementwise_loss("binary_cross_entropy", logits, targets, kCrossEntropy,
                          [](auto x, auto t) { return math::sigmoid(x) - t; });
}

/// With q = t + p (1 - 2 t), the probability of the incorrect class, and c the cross-entropy:
///
///   loss     = weight q^gamma c
///   dloss/dx = weight q^gamma (gamma c (1 - 2 t) p (1 - p) / q + p - t)
Tensor focal_loss(const Tensor& logits, const Tensor& targets, const FocalOptions& options) {
  const auto get_error_probability = []<class T>(T p, T t) {
    // The floor keeps the derivative finite when q is 0.
    return math::clamp(t + p * (1 - 2 * t), T(1e-20), T(1));
  };
  const auto get_modulating_factor = [alpha = options.alpha,
                                      power = math::Power(options.gamma)]<class T>(T q, T t) {
    return (T(alpha) * t + T(1 - alpha) * (1 - t)) * power(q);
  };
  const auto function = [=](auto x, auto t) {
    return get_modulating_factor(get_error_probability(math::sigmoid(x), t), t) *
           kCrossEntropy(x, t);
  };
  const auto derivative = [=, gamma = options.gamma]<class T>(T x, T t) {
    const T p = math::sigmoid(x);
    const T q = get_error_probability(p, t);
    return get_modulating_factor(q, t) *
           (T(gamma) * kCrossEntropy(x, t) * (1 - 2 * t) * p * (1 - p) / q + p - t);
  };
  return elementwise_loss("focal_loss", logits, targets, function, derivative);
}

/// With e = p - t: loss = e^2 c, and dloss/dx = e (2 p (1 - p) c + e^2).
Tensor focal_confidence_loss(const Tensor& logits, const Tensor& targets) {
  const auto function = [](auto x, auto t) {
    const auto e = math::sigmoid(x) - t;
    return e * e * kCrossEntropy(x, t);
  };
  const auto derivative = [](auto x, auto t) {
    const auto p = math::sigmoid(x);
    return (p - t) * (2 * p * (1 - p) * kCrossEntropy(x, t) + (p - t) * (p - t));
  };
  return elementwise_loss("focal_confidence_loss", logits, targets, function, derivative);
}

Tensor mse_loss(const Tensor& prediction, const Tensor& target) {
  return elementwise_loss(
      "mse_loss", prediction, target, [](auto x, auto t) { return (x - t) * (x - t); },
      [](auto x, auto t) { return 2 * (x - t); });
}

Tensor l1_loss(const Tensor& prediction, const Tensor& target) {
  return elementwise_loss(
      "l1_loss", prediction, target, [](auto x, auto t) { return std::abs(x - t); },
      [](auto x, auto t) { return math::sign(x - t); });
}

Tensor smooth_l1_loss(const Tensor& prediction, const Tensor& target, double beta) {
  require(beta >= 0, "smooth_l1_loss: beta is {}", beta);
  if (beta == 0) return l1_loss(prediction, target);
  const auto function = [beta, inverse_beta = 1 / beta]<class T>(T x, T t) {
    const T e = std::abs(x - t);
    return e < T(beta) ? e * e * T(inverse_beta) / 2 : e - T(beta) / 2;
  };
  const auto derivative = [inverse_beta = 1 / beta]<class T>(T x, T t) {
    return math::clamp((x - t) * T(inverse_beta), T(-1), T(1));
  };
  return elementwise_loss("smooth_l1_loss", prediction, target, function, derivative);
}

Tensor giou_loss(const Tensor& boxes, const Tensor& targets) {
  check_target("giou_loss", boxes, targets);
  require(boxes.rank() == 2 && boxes.size(1) == 4, "giou_loss: expected [R, 4], but got {}",
          boxes.shape());
  constexpr double kEpsilon = 1e-7;  // For boxes with no area.
  const auto compute_area = [](const Tensor& top_left, const Tensor& bottom_right) {
    const Tensor sizes = relu(bottom_right - top_left);
    return slice(sizes, 1, 0, 1) * slice(sizes, 1, 1, 2);
  };
  const Tensor a1 = slice(boxes, 1, 0, 2);
  const Tensor a2 = slice(boxes, 1, 2, 4);
  const Tensor b1 = slice(targets.detach(), 1, 0, 2);
  const Tensor b2 = slice(targets.detach(), 1, 2, 4);
  const Tensor intersection = compute_area(maximum(a1, b1), minimum(a2, b2));
  const Tensor union_area = compute_area(a1, a2) + compute_area(b1, b2) - intersection;
  const Tensor enclosing_area = compute_area(minimum(a1, b1), maximum(a2, b2));
  return reshape(1 - intersection / (union_area + kEpsilon) +
                     (enclosing_area - union_area) / (enclosing_area + kEpsilon),
                 {boxes.size(0)});
}

}  // namespace falconet
