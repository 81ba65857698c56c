// Printing a tensor with fmt and with streams.
#include <ostream>

#include "falconet/core/tensor/tensor.h"

namespace falconet {
namespace {

constexpr Index kSummarizeThreshold = 1000;
constexpr Index kEdgeItemCount = 3;
constexpr std::string_view kPrefix = "tensor(";

struct TensorPrinter {
  const Tensor& tensor;
  std::string float_format;

  std::string format_element(Index offset) const {
    return dispatch_all_dtypes(tensor.dtype(), [&]<class T>() {
      const T value = tensor.data<T>()[offset];
      return fmt::format(fmt::runtime(std::is_floating_point_v<T> ? float_format : "{}"), value);
    });
  }

  /// The subtensor over the axes from `axis` on, whose first element is at `offset`.
  std::string format_axis(int axis, Index offset) const {
    if (axis == tensor.rank()) return format_element(offset);
    const Index size = tensor.size(axis);
    const bool summarize = tensor.count() > kSummarizeThreshold && size > 2 * kEdgeItemCount;
    const std::string separator =
        axis + 1 == tensor.rank() ? ", " : ",\n" + std::string(kPrefix.size() + axis + 1, ' ');
    std::string text = "[";
    for (Index i = 0; i < size; ++i) {
      if (i > 0) text += separator;
      if (summarize && i == kEdgeItemCount) {
        text += "..." + separator;
        i = size - kEdgeItemCount;
      }
      text += format_axis(axis + 1, offset + i * tensor.strides()[axis]);
    }
    return text + "]";
  }
};

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << fmt::format("{}", tensor);
}

}  // namespace falconet

fmt::appender fmt::formatter<falconet::Tensor>::format(const falconet::Tensor& tensor,
                                                       format_context& context) const {
  using namespace falconet;
  if (!tensor.defined()) return fmt::format_to(context.out(), "{}undefined)", kPrefix);
  const TensorPrinter printer{tensor,
                              fmt::format("{{:{}}}", element_spec.empty() ? ".6g" : element_spec)};
  return fmt::format_to(context.out(), "{}{}, shape={}, dtype={}{})", kPrefix,
                        tensor.count() > 0 ? printer.format_axis(0, 0) : "[]", tensor.shape(),
                        get_name(tensor.dtype()),
                        tensor.requires_grad() ? ", requires_grad=true" : "");
}
