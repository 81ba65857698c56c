#include "falconet/layers/modules/module.h"

#include <utility>

#include "falconet/layers/ops/indexing.h"

namespace falconet {

Tensor Module::TensorEntry::permute_to_file_axes(const Tensor& values) const {
  return layout.axes.rank() > 0 ? permute(values.detach(), layout.axes) : values.detach();
}

Shape Module::TensorEntry::get_file_shape() const {
  return layout.shape.rank() > 0 ? layout.shape : permute_to_file_axes(*tensor).shape();
}

Tensor Module::TensorEntry::to_file_layout(const Tensor& values) const {
  return reshape(permute_to_file_axes(values).clone(), get_file_shape());
}

void Module::add_parameter(std::string name, Tensor& member, FileLayout layout) {
  member = member.detach().contiguous().with_grad();
  entries_.push_back({std::move(name), &member, layout});
}

void Module::add_buffer(std::string name, Tensor& member) {
  entries_.push_back({std::move(name), &member, {}});
}

void Module::add_module(std::string name, Module& member) {
  children_.emplace_back(std::move(name), &member);
}

std::vector<Module::TensorEntry> Module::collect_entries() const {
  std::vector<TensorEntry> entries = entries_;
  for (const auto& [name, child] : children_) {
    for (TensorEntry& entry : child->collect_entries()) {
      if (!name.empty()) entry.name = name + "." + entry.name;
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

std::vector<Parameter> Module::tensors() const {
  std::vector<Parameter> named_tensors;
  for (const TensorEntry& entry : collect_entries())
    named_tensors.push_back({entry.name, *entry.tensor});
  return named_tensors;
}

std::vector<Parameter> Module::parameters() const {
  std::vector<Parameter> trainable = tensors();
  std::erase_if(trainable, [](const Parameter& p) { return !p.value.requires_grad(); });
  return trainable;
}

void Module::clear_gradients() const {
  for (const Parameter& parameter : parameters()) parameter.value.clear_grad();
}

NamedTensors Module::state() const {
  NamedTensors state;
  for (const TensorEntry& entry : collect_entries())
    state[entry.name] = entry.to_file_layout(*entry.tensor);
  return state;
}

NamedTensors Module::gradients() const {
  NamedTensors gradients;
  for (const TensorEntry& entry : collect_entries()) {
    if (!entry.tensor->requires_grad()) continue;
    const Tensor gradient = entry.tensor->grad();
    gradients[entry.name] = gradient.defined()
                                ? entry.to_file_layout(gradient)
                                : Tensor::zeros(entry.get_file_shape(), entry.tensor->dtype());
  }
  return gradients;
}

std::vector<std::string> Module::load_matching_weights(const NamedTensors& state) {
  std::vector<std::string> missing_names;
  for (const TensorEntry& entry : collect_entries()) {
    const auto match = state.find(entry.name);
    if (match == state.end() || match->second.shape() != entry.get_file_shape()) {
      missing_names.push_back(entry.name);
      continue;
    }
    const Tensor target = entry.permute_to_file_axes(*entry.tensor);
    target.copy_from(reshape(match->second.detach(), target.shape()));
  }
  return missing_names;
}

void Module::load_state(const NamedTensors& state) {
  NamedTensors unexpected = state;
  for (const TensorEntry& entry : collect_entries()) {
    const auto match = unexpected.extract(entry.name);
    require(!match.empty(), "the weight {} is missing", entry.name);
    require(match.mapped().shape() == entry.get_file_shape(),
            "the weight {} has shape {}, expected {}", entry.name, match.mapped().shape(),
            entry.get_file_shape());
  }
  if (!unexpected.empty())
    fail("unexpected weight {}: the model has no tensor of that name", unexpected.begin()->first);
  load_matching_weights(state);
}

void Module::set_training(bool training) {
  training_ = training;
  for (const auto& child : children_) child.second->set_training(training);
}

void Module::fix_statistics() {
  for (const auto& child : children_) child.second->fix_statistics();
}

void Module::freeze() {
  frozen_ = true;
  for (const TensorEntry& entry : entries_) *entry.tensor = entry.tensor->detach();
  for (const auto& child : children_) child.second->freeze();
}

void Module::set_temporarily_frozen(bool frozen) {
  for (const auto& child : children_) child.second->set_temporarily_frozen(frozen);
  if (std::exchange(temporarily_frozen_, frozen) == frozen) return;
  for (TensorEntry& entry : entries_) {
    *entry.tensor = entry.tensor->with_node(std::exchange(entry.saved_leaf, entry.tensor->node()));
  }
}

void Module::convert_to(DType type) {
  dtype_ = type;
  for (const auto& child : children_) child.second->convert_to(type);
  for (const TensorEntry& entry : entries_) {
    const Tensor converted = entry.tensor->detach().to(type);
    *entry.tensor = entry.tensor->requires_grad() ? converted.with_grad() : converted;
  }
}

}  // namespace falconet
