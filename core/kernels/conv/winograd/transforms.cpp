#include "falconet/core/kernels/conv/winograd/transforms.h"

#include "falconet/core/kernels/gemm/bfloat16.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "falconet/core/kernels/conv/winograd/transforms.cpp"
#include <hwy/foreach_target.h>

#include "falconet/core/kernels/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace falconet::kernels::winograd::HWY_NAMESPACE {

using namespace kernels::HWY_NAMESPACE;

HWY_INLINE Vector scale(float factor, Vector v) { return hn::Set(kTag, factor) * v; }
HWY_INLINE Vector add_scaled(Vector v, float factor, Vector addend) {
  return hn::MulAdd(hn::Set(kTag, factor), addend, v);
}

// The transform matrices, each applied to one column. They derive from the interpolation points 0,
// a, -a, b, -b and infinity; opposite points share their even and odd terms. The usual a = 1, b = 2
// amplify rounding error 11 times, and these points 5 times, which makes bfloat16 products usable.
constexpr float kA = 2.0F / 3, kB = 3.0F / 2;
constexpr float kA2 = 4.0F / 9, kB2 = 9.0F / 4;
// The reciprocal of the product of a point's differences from the other four finite points.
constexpr float kScaleA = 1 / (2 * kA2 * (kA2 - kB2)), kScaleB = 1 / (2 * kB2 * (kB2 - kA2));

/// Evaluates even + x odd at x = p and x = -p.
HWY_INLINE void evaluate_plus_minus(float p, Vector even, Vector odd, Vector* out) {
  out[0] = add_scaled(even, p, odd);
  out[1] = add_scaled(even, -p, odd);
}

struct BTransposed {
  static constexpr size_t kIn = 6, kOut = 6;
  static HWY_INLINE void apply(const Vector* x, Vector* out) {
    out[0] = add_scaled(x[0] + x[4], -kA2 - kB2, x[2]);
    evaluate_plus_minus(kA, add_scaled(x[4], -kB2, x[2]), add_scaled(x[3], -kB2, x[1]), out + 1);
    evaluate_plus_minus(kB, add_scaled(x[4], -kA2, x[2]), add_scaled(x[3], -kA2, x[1]), out + 3);
    out[5] = add_scaled(x[1] + x[5], -kA2 - kB2, x[3]);
  }
};

struct G {
  static constexpr size_t kIn = 3, kOut = 6;
  static HWY_INLINE void apply(const Vector* w, Vector* out) {
    out[0] = w[0];
    evaluate_plus_minus(kScaleA * kA, scale(kScaleA, add_scaled(w[0], kA2, w[2])), w[1], out + 1);
    evaluate_plus_minus(kScaleB * kB, scale(kScaleB, add_scaled(w[0], kB2, w[2])), w[1], out + 3);
    out[5] = w[2];
  }
};

struct GTransposed {
  static constexpr size_t kIn = 6, kOut = 3;
  static HWY_INLINE void apply(const Vector* m, Vector* out) {
    const Vector sum_a = m[1] + m[2], sum_b = m[3] + m[4];
    out[0] = add_scaled(add_scaled(m[0], kScaleA, sum_a), kScaleB, sum_b);
    out[1] = add_scaled(scale(kScaleA * kA, m[1] - m[2]), kScaleB * kB, m[3] - m[4]);
    out[2] = add_scaled(add_scaled(m[5], kScaleA * kA2, sum_a), kScaleB * kB2, sum_b);
  }
};

struct A {
  static constexpr size_t kIn = 4, kOut = 6;
  static HWY_INLINE void apply(const Vector* y, Vector* out) {
    out[0] = y[0];
    evaluate_plus_minus(kA, add_scaled(y[0], kA2, y[2]), add_scaled(y[1], kA2, y[3]), out + 1);
    evaluate_plus_minus(kB, add_scaled(y[0], kB2, y[2]), add_scaled(y[1], kB2, y[3]), out + 3);
    out[5] = y[3];
  }
};

struct ATransposed {
  static constexpr size_t kIn = 6, kOut = 4;
  static HWY_INLINE void apply(const Vector* m, Vector* out) {
    const Vector sum_a = m[1] + m[2], difference_a = m[1] - m[2];
    const Vector sum_b = m[3] + m[4], difference_b = m[3] - m[4];
    out[0] = m[0] + sum_a + sum_b;
    out[1] = add_scaled(scale(kA, difference_a), kB, difference_b);
    out[2] = add_scaled(scale(kA2, sum_a), kB2, sum_b);
    out[3] = add_scaled(add_scaled(m[5], kA * kA2, difference_a), kB * kB2, difference_b);
  }
};

/// Computes M x M^T, where load(i) returns the square matrix x in row-major order: applies M to
/// each column, then to each row.
template <class M, class Load, class Store>
HWY_INLINE void transform_2d(const Load& load, const Store& store) {
  Vector intermediate[M::kOut][M::kIn];
  Vector in[M::kIn];
  Vector out[M::kOut];
#pragma GCC unroll 6
  for (size_t j = 0; j < M::kIn; ++j) {
    for (size_t i = 0; i < M::kIn; ++i) in[i] = load(i * M::kIn + j);
    M::apply(in, out);
    for (size_t i = 0; i < M::kOut; ++i) intermediate[i][j] = out[i];
  }
#pragma GCC unroll 6
  for (size_t i = 0; i < M::kOut; ++i) {
    M::apply(intermediate[i], out);
    for (size_t j = 0; j < M::kOut; ++j) store(i * M::kOut + j, out[j]);
  }
}

/// Calls visit(channel, panel row in the first plane, offset in that row) for each vector of `row`.
template <class Visit>
HWY_INLINE void for_each_vector(const PlaneRow& row, const Visit& visit) {
  const Planes planes = row.planes;
  const Index width = planes.panel_width * (planes.pairing == Pairing::channels ? 2 : 1);
  const Index channels = row.channels;
  float* panel =
      planes.data + (planes.pairing == Pairing::rows ? row.row / 2 : row.row) * planes.panel_width;
  for (Index channel = 0, panel_offset = 0; channel < channels;
       channel += kLanes, panel_offset += kLanes) {
    if (panel_offset == width) {
      panel_offset = 0;
      panel += planes.panel_stride;
    }
    visit(channel, panel, panel_offset);
  }
}

/// Transforms `tile` by M. store(v, row, i) writes vector v at offset i of a panel row.
template <class M, class Store>
HWY_INLINE void transform_to_planes(const Tile<const float, M::kIn>& tile, const PlaneRow& out,
                                    const Store& store) {
  const Index stride = out.planes.plane_stride;
  const Index prefetch_offset = tile.prefetch_offset;
  for_each_vector(out, [&](Index c, float* first, Index panel_offset) HWY_ATTR {
    const auto load = [&](size_t i) HWY_ATTR {
      // Adjacent tiles overlap, so only the last four columns of the next tile are new.
      if (i % M::kIn + 4 >= M::kIn) prefetch_at_offset(tile[i] + c, prefetch_offset);
      return hn::LoadU(kTag, tile[i] + c);
    };
    transform_2d<M>(
        load, [&](Index i, Vector v) HWY_ATTR { store(v, first + i * stride, panel_offset); });
  });
}

template <class M>
HWY_INLINE void transform_to_planes(const Tile<const float, M::kIn>& tile, const PlaneRow& out) {
  constexpr hn::RebindToUnsigned<decltype(kTag)> kWordTag;
  constexpr hn::Rebind<std::uint16_t, decltype(kTag)> kHalfWordTag;
  const auto add_rounding_bias = [=](Vector v) HWY_ATTR {
    return hn::BitCast(kWordTag, v) + hn::Set(kWordTag, kRoundingBias);
  };
  if (out.planes.pairing == Pairing::none) {
    transform_to_planes<M>(
        tile, out, [](Vector v, float* row, Index i) HWY_ATTR { hn::StoreU(v, kTag, row + i); });
  } else if (out.planes.pairing == Pairing::channels) {
    transform_to_planes<M>(tile, out, [&](Vector v, float* row, Index i) HWY_ATTR {
      hn::StoreU(hn::TruncateTo(kHalfWordTag, hn::ShiftRight<16>(add_rounding_bias(v))),
                 kHalfWordTag, reinterpret_cast<std::uint16_t*>(row) + i);
    });
  } else if (out.row % 2 == 0) {
    transform_to_planes<M>(tile, out, [&](Vector v, float* row, Index i) HWY_ATTR {
      hn::StoreU(hn::BitCast(kTag, hn::ShiftRight<16>(add_rounding_bias(v))), kTag, row + i);
    });
  } else {
    transform_to_planes<M>(tile, out, [&](Vector v, float* row, Index i) HWY_ATTR {
      const auto second =
          hn::BitCast(kTag, add_rounding_bias(v) & hn::Set(kWordTag, kUpperHalfMask));
      hn::StoreU(hn::Or(hn::LoadU(kTag, row + i), second), kTag, row + i);
    });
  }
}

/// Transforms `in` by M, and calls store(pixel index in the tile, channel, vector).
template <class M, class Store>
HWY_INLINE void transform_from_planes(const PlaneRow& in, const Store& store) {
  const Index stride = in.planes.plane_stride;
  for_each_vector(in, [&](Index c, const float* first, Index panel_offset) HWY_ATTR {
    transform_2d<M>([&](Index i)
                        HWY_ATTR { return hn::LoadU(kTag, first + i * stride + panel_offset); },
                    [&](Index i, Vector v) HWY_ATTR { store(i, c, v); });
  });
}

HWY_FLATTEN void transform_input(const Tile<const float, 6>& x, const PlaneRow& out) {
  transform_to_planes<BTransposed>(x, out);
}

HWY_FLATTEN void transform_filter(const Tile<const float, 3>& w, const PlaneRow& out) {
  transform_to_planes<G>(w, out);
}

HWY_FLATTEN void transform_output_gradient(const Tile<const float, 4>& dy, const PlaneRow& out) {
  transform_to_planes<A>(dy, out);
}

HWY_FLATTEN void transform_output(const PlaneRow& m, const Epilogue<float>& shared_epilogue,
                                  const OutputOffsets& offsets, float* y) {
  const Epilogue<float> epilogue = shared_epilogue;  // A local copy stays in registers.
  const Index prefetch_offset = offsets.prefetch_offset;
  transform_from_planes<ATransposed>(m, [&](Index i, Index channel, Vector v) HWY_ATTR {
    if (offsets[i] < 0) return;
    const Index offset = offsets[i] + channel;
    prefetch_at_offset(y + offset, prefetch_offset);
    if (epilogue.residual != nullptr)
      prefetch_at_offset(epilogue.residual + offset, prefetch_offset);
    hn::StoreU(apply_epilogue(epilogue, v, offset, channel), kTag, y + offset);
  });
}

HWY_FLATTEN void transform_filter_gradient(const PlaneRow& m, bool accumulate,
                                           const Tile<float, 3>& dw) {
  const Index prefetch_offset = dw.prefetch_offset;
  transform_from_planes<GTransposed>(m, [&](Index tap, Index channel, Vector v) HWY_ATTR {
    float* destination = dw[tap] + channel;
    prefetch_at_offset(destination, prefetch_offset);
    hn::StoreU(accumulate ? v + hn::LoadU(kTag, destination) : v, kTag, destination);
  });
}

}  // namespace falconet::kernels::winograd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace falconet::kernels::winograd {

HWY_EXPORT(transform_input);
HWY_EXPORT(transform_filter);
HWY_EXPORT(transform_output_gradient);
HWY_EXPORT(transform_output);
HWY_EXPORT(transform_filter_gradient);

void transform_input(const Tile<const float, 6>& x, const PlaneRow& out) {
  HWY_DYNAMIC_DISPATCH(transform_input)(x, out);
}
void transform_filter(const Tile<const float, 3>& w, const PlaneRow& out) {
  HWY_DYNAMIC_DISPATCH(transform_filter)(w, out);
}
void transform_output_gradient(const Tile<const float, 4>& dy, const PlaneRow& out) {
  HWY_DYNAMIC_DISPATCH(transform_output_gradient)(dy, out);
}
void transform_output(const PlaneRow& m, const Epilogue<float>& epilogue,
                      const OutputOffsets& offsets, float* y) {
  HWY_DYNAMIC_DISPATCH(transform_output)(m, epilogue, offsets, y);
}
void transform_filter_gradient(const PlaneRow& m, bool accumulate, const Tile<float, 3>& dw) {
  HWY_DYNAMIC_DISPATCH(transform_filter_gradient)(m, accumulate, dw);
}

}  // namespace falconet::kernels::winograd
#endif
