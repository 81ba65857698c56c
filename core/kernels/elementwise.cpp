#include "falconet/core/kernels/elementwise.h"

#include <optional>

#include "falconet/core/kernels/strided_iterator.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet::kernels {

template <class Out, class In>
void for_each_block(const Tensor& out, Operands inputs,
                    const std::function<void(const DenseBlock<Out, In>&)>& body) {
  constexpr Index kBlockSize = 1024;  // In elements; the blocks of all operands then fit in L1.
  const StridedIterator destination(out.shape(), out.strides());
  std::array<std::optional<StridedIterator>, kMaxInputs> sources;
  std::array<std::optional<Tensor>, kMaxInputs> converted;
  std::array<const In*, kMaxInputs> source_data{};
  bool all_dense = destination.is_dense();
  for (size_t k = 0; k < inputs.size(); ++k) {
    if (inputs[k]->dtype() != kDTypeOf<In> && !is_floating_point(inputs[k]->dtype()))
      converted[k] = inputs[k]->to(kDTypeOf<In>);
    const Tensor& input = converted[k] ? *converted[k] : *inputs[k];
    source_data[k] = input.data<In>();
    const Shape strides = get_broadcast_strides(input.shape(), input.strides(), out.shape());
    all_dense &= sources[k].emplace(out.shape(), strides).is_dense();
  }
  const Index block_size = all_dense ? kElementsPerTask : kBlockSize;

  parallel_for_ranges(out.count(), kElementsPerTask, [&](Index begin, Index end) {
    alignas(64) Out results[kBlockSize];
    alignas(64) In gathered[kMaxInputs][kBlockSize];
    for (; begin < end; begin += block_size) {
      const Range elements{begin, std::min(end, begin + block_size)};
      DenseBlock<Out, In> block{elements.size(),
                                destination.is_dense() ? out.data<Out>() + begin : results};
      for (size_t k = 0; k < inputs.size(); ++k) {
        block.in[k] = sources[k]->is_dense() ? source_data[k] + begin : gathered[k];
        if (!sources[k]->is_dense()) sources[k]->gather(source_data[k], elements, gathered[k]);
      }
      body(block);
      if (!destination.is_dense()) destination.scatter(results, elements, out.data<Out>());
    }
  });
}

#define FALCONET_INSTANTIATE(Out, In)                   \
  template void for_each_block(const Tensor&, Operands, \
                               const std::function<void(const DenseBlock<Out, In>&)>&);
#define FALCONET_INSTANTIATE_FOR_INPUTS(Out) \
  FALCONET_INSTANTIATE(Out, float)           \
  FALCONET_INSTANTIATE(Out, double)          \
  FALCONET_INSTANTIATE(Out, Index)           \
  FALCONET_INSTANTIATE(Out, bool)
FALCONET_INSTANTIATE_FOR_INPUTS(float)
FALCONET_INSTANTIATE_FOR_INPUTS(double)
FALCONET_INSTANTIATE_FOR_INPUTS(Index)
FALCONET_INSTANTIATE_FOR_INPUTS(bool)

DType promote_dtypes(std::string_view op, Operands inputs, DType minimum) {
  DType result = DType::boolean;
  for (const Tensor* input : inputs) {
    require(input->defined(), "{}: an operand is undefined", op);
    const DType dtype = input->dtype();
    require(!is_floating_point(result) || !is_floating_point(dtype) || dtype == result,
            "{}: float32 and float64 are mixed", op);
    result = std::min(result, dtype);  // DType lists the higher types first.
  }
  return is_floating_point(result) ? result : std::min(result, minimum);
}

Shape get_broadcast_shape(std::string_view op, Operands inputs) {
  Shape shape = inputs[0]->shape();
  for (const Tensor* input : inputs) {
    if (input->shape() != shape) shape = broadcast_shapes(op, shape, input->shape());
  }
  return shape;
}

}  // namespace falconet::kernels
