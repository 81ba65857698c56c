#pragma once

#include <string>
#include <vector>

#include "falconet/core/tensor/safetensors.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

/// The layout of a weight in files, which follow PyTorch instead of the kernels' channels-last
/// layout.
struct FileLayout {
  Shape axes;   ///< The permutation of the axes; empty for the identity.
  Shape shape;  ///< The shape after the permutation and a reshape; empty for no reshape.
};

struct Parameter {
  std::string name;
  Tensor value;
};

/// The base class of layers and networks, like PyTorch's nn.Module: named parameters, buffers and
/// sub-modules. A module registers pointers to its members, so it can be neither copied nor moved.
/// Keep a list of modules in a ModuleList.
class Module {
 public:
  Module() = default;
  virtual ~Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  /// The trainable parameters, with dotted names such as "layer1.0.conv1.weight".
  std::vector<Parameter> parameters() const;
  /// All parameters, trainable or frozen, and all buffers, such as running statistics.
  std::vector<Parameter> tensors() const;
  /// Resets the gradient of each parameter, like PyTorch's zero_grad().
  void clear_gradients() const;

  /// Copies of all tensors() in file layout, like PyTorch's state_dict().
  NamedTensors state() const;
  /// The gradients of parameters() in file layout; zeros for a parameter without a gradient.
  NamedTensors gradients() const;
  /// A strict load_state_dict(): `state` must have exactly the names and shapes of state().
  void load_state(const NamedTensors& state);
  /// Loads the tensors of `state` whose names and shapes match, and returns the names of the
  /// module's tensors that were not loaded.
  std::vector<std::string> load_matching_weights(const NamedTensors& state);

  /// Selects training mode (the default) or eval mode, which affects only batch norm and dropout.
  void set_training(bool training);
  bool training() const { return training_ && !frozen_ && !temporarily_frozen_; }
  /// Makes batch norms use their running statistics, as in eval mode, until the next
  /// set_training().
  virtual void fix_statistics();
  /// Freezes the module permanently: no gradients, and no updates of running statistics.
  void freeze();
  /// Disables gradients and updates of running statistics until called again with false.
  void set_temporarily_frozen(bool frozen);
  void convert_to(DType type);
  DType dtype() const { return dtype_; }

 protected:
  void add_parameter(std::string name, Tensor& member, FileLayout layout = {});
  /// Registers a tensor that is saved with the weights but has no gradient.
  void add_buffer(std::string name, Tensor& member);
  /// Registers a sub-module. With an empty `name`, the names of its tensors get no prefix.
  void add_module(std::string name, Module& member);

 private:
  struct TensorEntry {
    std::string name;
    Tensor* tensor;
    FileLayout layout;
    std::shared_ptr<Node> saved_leaf;

    Tensor permute_to_file_axes(const Tensor& values) const;
    Tensor to_file_layout(const Tensor& values) const;
    Shape get_file_shape() const;
  };

  /// The entries of this module and all its descendants, with fully qualified names.
  std::vector<TensorEntry> collect_entries() const;

  std::vector<TensorEntry> entries_;
  std::vector<std::pair<std::string, Module*>> children_;
  bool training_ = true;
  bool frozen_ = false;
  bool temporarily_frozen_ = false;
  DType dtype_ = DType::float32;
};

}  // namespace falconet
