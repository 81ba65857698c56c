#pragma once

#include <iosfwd>
#include <memory>
#include <span>
#include <vector>

#include "falconet/core/base/random.h"
#include "falconet/core/tensor/dtype.h"
#include "falconet/core/tensor/shape.h"
#include "falconet/core/tensor/storage.h"

namespace falconet {

struct Node;

/// A strided view of a Storage, with its node in the autograd graph. Copies share the storage.
/// A default-constructed tensor is undefined, like None in PyTorch.
class Tensor {
 public:
  Tensor() = default;
  // Defaulted in tensor.cpp, since inlining the special members bloats every op.
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  /// The elements are uninitialized.
  static Tensor empty(const Shape& shape, DType dtype = DType::float32);
  static Tensor zeros(const Shape& shape, DType dtype = DType::float32);
  static Tensor full(const Shape& shape, double value, DType dtype = DType::float32);
  /// `values` are in row-major order.
  static Tensor of(const Shape& shape, const std::vector<double>& values,
                   DType dtype = DType::float32);
  /// An int64 tensor of shape [indices.size()].
  static Tensor from_indices(const std::vector<Index>& indices);
  /// A view of contiguous `values`, which must outlive the tensor.
  static Tensor from_blob(const Shape& shape, float* values);
  static Tensor uniform(const Shape& shape, double low, double high, Random& random,
                        DType dtype = DType::float32);
  static Tensor normal(const Shape& shape, double std_dev, Random& random,
                       DType dtype = DType::float32);

  bool defined() const { return storage_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  int rank() const { return shape_.rank(); }
  Index size(Index axis) const { return shape_[axis]; }
  /// The number of elements: PyTorch's numel().
  Index count() const { return shape_.count(); }
  bool is_contiguous() const;
  const Storage* storage() const { return storage_.get(); }
  Index storage_offset() const { return offset_; }

  /// A pointer to the first element; strides() locates the others. Null for an undefined tensor.
  template <class T>
  T* data() const {
    if (!defined()) return nullptr;
    require(dtype_ == kDTypeOf<T>, "expected a {} tensor, but {} is {}", get_name(kDTypeOf<T>),
            shape_, get_name(dtype_));
    return storage_->as<T>() + offset_;
  }

  /// The value of a one-element tensor.
  double item() const;
  /// All elements, in row-major order.
  std::vector<double> values() const;
  /// All elements of an int64 tensor, in row-major order.
  std::vector<Index> indices() const;

  // Differentiable copies and conversions.

  /// This tensor if it is row-major, else a row-major copy.
  Tensor contiguous() const;
  Tensor clone() const;
  /// This tensor if it has that dtype, else a converted copy. A conversion to int64 truncates
  /// toward 0, and a conversion to int64 or bool has no gradient.
  Tensor to(DType dtype) const;

  // Raw access for kernels. None of it is differentiable.

  /// The same storage without the autograd node.
  Tensor detach() const;
  /// Another layout of the same storage, starting `offset` elements further on: PyTorch's
  /// as_strided(). The caller keeps it in bounds. Throws where it would drop a gradient; reshape(),
  /// permute() and slice() are the differentiable views.
  Tensor view(const Shape& shape, const Shape& strides, Index offset = 0) const;
  /// A read-only view() whose broadcast axes have stride 0. broadcast_to() is differentiable.
  Tensor broadcast_view(const Shape& shape) const;
  /// Overwrites the elements in place, converting and broadcasting `source`.
  void copy_from(const Tensor& source) const;
  /// Adds `source` to the elements in place.
  void add_from(const Tensor& source) const;
  /// True if no other tensor shares the storage, so that writing in place is safe.
  bool is_sole_owner() const { return storage_.use_count() == 1; }

  // Autograd; see autograd.h.

  /// The same storage as a leaf, whose gradient backward() accumulates in grad().
  Tensor with_grad() const;
  bool requires_grad() const { return node_ != nullptr; }
  /// Adds d(this)/d(leaf) to the grad() of each leaf that this one-element tensor depends on.
  void backward() const;
  /// Undefined until a backward pass has reached this leaf.
  Tensor grad() const;
  void clear_grad() const;
  const std::shared_ptr<Node>& node() const { return node_; }
  Tensor with_node(std::shared_ptr<Node> node) const;

 private:
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<Node> node_;
  Shape shape_;
  Shape strides_;
  Index offset_ = 0;
  DType dtype_ = DType::float32;
};

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace falconet

/// Prints the elements, the shape and the dtype. A format spec such as {:.2f} applies to each
/// floating-point element. Above 1,000 elements, each axis shows only its first and last three.
template <>
struct fmt::formatter<falconet::Tensor> {
  constexpr auto parse(format_parse_context& context) {
    const auto end = std::find(context.begin(), context.end(), '}');
    element_spec = {context.begin(), end};
    return end;
  }
  appender format(const falconet::Tensor& tensor, format_context& context) const;

  std::string_view element_spec;
};
