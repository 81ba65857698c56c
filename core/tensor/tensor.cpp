#include "falconet/core/tensor/tensor.h"

#include "falconet/core/autograd/autograd.h"
#include "falconet/core/kernels/copy.h"
#include "falconet/core/kernels/elementwise.h"
#include "falconet/core/runtime/parallel.h"

namespace falconet {
namespace {

/// A tensor of sample(generator). Each range forks its own generator, so ranges fill in parallel.
template <class Sampler>
Tensor make_random_tensor(const Shape& shape, DType dtype, Random& random, Sampler sample) {
  Tensor result = Tensor::empty(shape, dtype);
  const Random source(random.next_uint64());
  dispatch_dtype(dtype, [&]<class T>() {
    T* values = result.data<T>();
    parallel_for_ranges(result.count(), kElementsPerTask, [&](Index begin, Index end) {
      kernels::vectorize<T>([=] {
        Random generator = source.fork(begin);
        for (Index i = begin; i < end; ++i) values[i] = static_cast<T>(sample(generator));
      });
    });
  });
  return result;
}

/// A contiguous copy of `x` in `dtype`, recorded as `op`. The gradient converts back to x's dtype.
Tensor record_copy(std::string_view op, const Tensor& x, DType dtype) {
  const Tensor copy = Tensor::empty(x.shape(), dtype);
  copy.copy_from(x);
  return record(op, copy, {x}, [input_dtype = x.dtype()](const Tensor& dy) {
    return Gradients{dy.to(input_dtype)};
  });
}

}  // namespace

Tensor::Tensor(const Tensor& other) = default;
Tensor::Tensor(Tensor&& other) noexcept = default;
Tensor& Tensor::operator=(const Tensor& other) = default;
Tensor& Tensor::operator=(Tensor&& other) noexcept = default;
Tensor::~Tensor() = default;

Tensor Tensor::empty(const Shape& shape, DType dtype) {
  double element_count = 1;
  for (const Index size : shape) {
    element_count *= static_cast<double>(std::max<Index>(size, 1));
    require(size >= 0 && element_count < 0x1p48, "a tensor cannot have shape {}", shape);
  }
  Tensor tensor;
  tensor.storage_ = std::make_shared<Storage>(shape.count() * get_element_size(dtype));
  tensor.shape_ = shape;
  tensor.strides_ = get_contiguous_strides(shape);
  tensor.dtype_ = dtype;
  return tensor;
}

Tensor Tensor::zeros(const Shape& shape, DType dtype) { return full(shape, 0, dtype); }

Tensor Tensor::full(const Shape& shape, double value, DType dtype) {
  Tensor result = empty(shape, dtype);
  dispatch_all_dtypes(dtype, [&]<class T>() {
    kernels::map_into<T>(result, [value = kernels::convert<T>(value)] { return value; });
  });
  return result;
}

Tensor Tensor::of(const Shape& shape, const std::vector<double>& values, DType dtype) {
  Tensor result = empty(shape, dtype);
  require(std::ssize(values) == shape.count(), "Tensor::of: {} values do not fill shape {}",
          values.size(), shape);
  dispatch_all_dtypes(dtype, [&]<class T>() {
    std::ranges::transform(values, result.data<T>(),
                           [](double v) { return kernels::convert<T>(v); });
  });
  return result;
}

Tensor Tensor::from_indices(const std::vector<Index>& indices) {
  Tensor result = empty({std::ssize(indices)}, DType::int64);
  std::ranges::copy(indices, result.data<Index>());
  return result;
}

Tensor Tensor::from_blob(const Shape& shape, float* values) {
  Tensor tensor;
  tensor.storage_ = std::make_shared<Storage>(reinterpret_cast<std::byte*>(values));
  return tensor.view(shape, get_contiguous_strides(shape));
}

Tensor Tensor::uniform(const Shape& shape, double low, double high, Random& random, DType dtype) {
  return make_random_tensor(shape, dtype, random,
                            [=](Random& generator) { return generator.uniform(low, high); });
}

Tensor Tensor::normal(const Shape& shape, double std_dev, Random& random, DType dtype) {
  return make_random_tensor(shape, dtype, random,
                            [=](Random& generator) { return std_dev * generator.normal(); });
}

bool Tensor::is_contiguous() const {
  const Shape expected = get_contiguous_strides(shape_);
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape_[axis] > 1 && strides_[axis] != expected[axis]) return false;
  }
  return true;
}

double Tensor::item() const {
  require(defined(), "item: the tensor is undefined");
  require(count() == 1, "item: expected one element, but the shape is {}", shape_);
  return dispatch_all_dtypes(dtype_, [&]<class T>() { return static_cast<double>(*data<T>()); });
}

std::vector<double> Tensor::values() const {
  require(defined(), "values: the tensor is undefined");
  const Tensor dense = detach().contiguous();
  return dispatch_all_dtypes(dtype_, [&]<class T>() {
    return std::vector<double>(dense.data<T>(), dense.data<T>() + count());
  });
}

std::vector<Index> Tensor::indices() const {
  require(defined(), "indices: the tensor is undefined");
  const Tensor dense = contiguous();
  return {dense.data<Index>(), dense.data<Index>() + count()};
}

Tensor Tensor::contiguous() const { return is_contiguous() ? *this : clone(); }

Tensor Tensor::clone() const { return record_copy("clone", *this, dtype_); }

Tensor Tensor::to(DType dtype) const {
  return dtype == dtype_ ? *this : record_copy("cast", *this, dtype);
}

Tensor Tensor::detach() const { return with_node(nullptr); }

Tensor Tensor::view(const Shape& shape, const Shape& strides, Index offset) const {
  require(!requires_grad() || !is_grad_enabled(),
          "view: tensor {} requires a gradient, which a raw view would drop; use reshape, permute, "
          "slice or broadcast_to, or call detach() first",
          shape_);
  Tensor result = detach();
  result.shape_ = shape;
  result.strides_ = strides;
  result.offset_ += offset;
  return result;
}

Tensor Tensor::broadcast_view(const Shape& shape) const {
  return view(shape, get_broadcast_strides(shape_, strides_, shape));
}

void Tensor::copy_from(const Tensor& source) const {
  require(defined() && source.defined(), "cannot copy to or from an undefined tensor");
  const ProfileScope profile_scope("copy");
  if (dtype_ == source.dtype())
    return kernels::copy(detach(), source.detach().broadcast_view(shape_));
  kernels::copy_converting(*this, source);
}

void Tensor::add_from(const Tensor& source) const {
  require(defined() && source.defined(), "cannot add to or from an undefined tensor");
  dispatch_dtype(dtype_,
                 [&]<class T>() { kernels::map_into<T>(*this, std::plus<T>(), *this, source); });
}

Tensor Tensor::with_node(std::shared_ptr<Node> node) const {
  Tensor result = *this;
  result.node_ = std::move(node);
  return result;
}

}  // namespace falconet
