#include "falconet/core/kernels/conv/conv.h"

#include "falconet/core/kernels/conv/grouped.h"
#include "falconet/core/kernels/conv/implicit_gemm.h"
#include "falconet/core/kernels/conv/reference.h"
#include "falconet/core/kernels/conv/winograd/grouped.h"
#include "falconet/core/kernels/conv/winograd/winograd.h"
#include "falconet/core/runtime/profile.h"

namespace falconet::kernels {
namespace {

template <class T>
struct ConvKernels {
  void (*forward)(const ConvShape&, const T* x, const T* w, Epilogue<T>, T* y);
  void (*backward_data)(const ConvShape&, const T* dy, const T* w, Epilogue<T>, T* dx);
  void (*backward_weights)(const ConvShape&, const T* x, const T* dy, T* dw);
};

template <class T>
ConvKernels<T> select_kernels(const ConvShape& shape) {
  if constexpr (std::is_same_v<T, double>) {
    return {reference::forward<T>, reference::backward_data<T>, reference::backward_weights<T>};
  } else if (winograd::is_supported(shape)) {
    return {winograd::forward, winograd::backward_data, winograd::backward_weights};
  } else if (winograd::narrow_groups::is_supported(shape)) {
    return {winograd::narrow_groups::forward, winograd::narrow_groups::backward_data,
            winograd::narrow_groups::backward_weights};
  } else if (grouped::is_supported(shape)) {
    return {grouped::forward, grouped::backward_data, grouped::backward_weights};
  } else {
    return {implicit_gemm::forward, implicit_gemm::backward_data, implicit_gemm::backward_weights};
  }
}

/// Profile rows group convolutions by the properties that determine their speed.
ProfileScope make_profile_scope(const ConvShape& shape) {
  if (!Profile::is_active()) return ProfileScope("");
  const double flops =
      2.0 * static_cast<double>(shape.w_shape().count() * shape.batch * shape.output.area());
  if (shape.input == 1 && shape.kernel == 1) return ProfileScope("linear", flops);
  return ProfileScope(
      fmt::format("convolution {}x{}{}{}", shape.kernel.y, shape.kernel.x,
                  shape.stride != 1 ? ", strided" : "", shape.groups > 1 ? ", grouped" : ""),
      flops);
}

/// Runs the forward or backward-data pass, whichever `select_pass` returns from ConvKernels.
template <class SelectPass>
Tensor convolve(const ConvShape& shape, const SelectPass& select_pass, const Tensor& source,
                const Tensor& w, const FusedEpilogue& epilogue, const Shape& target_shape) {
  const ProfileScope profile_scope = make_profile_scope(shape);
  Tensor target = Tensor::empty(target_shape, source.dtype());
  dispatch_dtype(target.dtype(), [&]<class T>() {
    // Temporaries that contiguous() returns live until the end of this full expression.
    select_pass(select_kernels<T>(shape))(
        shape, source.detach().contiguous().data<T>(), w.detach().contiguous().data<T>(),
        {epilogue.scale.detach().contiguous().data<T>(),
         epilogue.bias.detach().contiguous().data<T>(),
         epilogue.residual.detach().contiguous().data<T>(), epilogue.activation},
        target.data<T>());
  });
  return target;
}

}  // namespace

Tensor conv_forward(const ConvShape& shape, const Tensor& x, const Tensor& w,
                    const FusedEpilogue& epilogue) {
  return convolve(
      shape, [](const auto& implementation) { return implementation.forward; }, x, w, epilogue,
      shape.y_shape());
}

Tensor conv_backward_data(const ConvShape& shape, const Tensor& dy, const Tensor& w,
                          const FusedEpilogue& epilogue) {
  return convolve(
      shape, [](const auto& implementation) { return implementation.backward_data; }, dy, w,
      epilogue, shape.x_shape());
}

Tensor conv_backward_weights(const ConvShape& shape, const Tensor& x, const Tensor& dy) {
  const ProfileScope profile_scope = make_profile_scope(shape);
  Tensor dw = Tensor::empty(shape.w_shape(), x.dtype());
  dispatch_dtype(dw.dtype(), [&]<class T>() {
    select_kernels<T>(shape).backward_weights(shape, x.detach().contiguous().data<T>(),
                                              dy.detach().contiguous().data<T>(), dw.data<T>());
  });
  return dw;
}

}  // namespace falconet::kernels
