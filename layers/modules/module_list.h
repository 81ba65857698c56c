#pragma once

#include <concepts>
#include <deque>
#include <string>
#include <utility>

#include "falconet/layers/modules/module.h"

namespace falconet {

/// A list of sub-modules, like PyTorch's nn.ModuleList. The list owns its elements and registers
/// them as "0", "1", ..., so after `add_module("blocks", blocks_)` the weights of the first element
/// are named "blocks.0.*". References to elements stay valid when the list grows.
template <std::derived_from<Module> T>
class ModuleList : public Module {
 public:
  /// Constructs an element from `args` at the end of the list and registers it.
  template <class... Args>
  T& emplace_back(Args&&... args) {
    T& element = elements_.emplace_back(std::forward<Args>(args)...);
    add_module(std::to_string(elements_.size() - 1), element);
    return element;
  }

  size_t size() const { return elements_.size(); }
  bool empty() const { return elements_.empty(); }

  auto& operator[](this auto& self, size_t index) {
    require(index < self.size(), "ModuleList: index {} is out of range for size {}", index,
            self.size());
    return self.elements_[index];
  }
  auto& back(this auto& self) {
    require(!self.empty(), "ModuleList: back() called on an empty list");
    return self.elements_.back();
  }

  auto begin(this auto& self) { return self.elements_.begin(); }
  auto end(this auto& self) { return self.elements_.end(); }

 private:
  std::deque<T> elements_;  // A deque never relocates its elements, and a Module cannot be moved.
};

}  // namespace falconet
