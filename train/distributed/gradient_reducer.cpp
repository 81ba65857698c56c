#include "falconet/train/distributed/gradient_reducer.h"

#include <ranges>

#include "falconet/core/autograd/autograd.h"

namespace falconet {

GradientReducer::GradientReducer(const std::vector<Parameter>& parameters, Team& team,
                                 Index bucket_size)
    : team_(team) {
  for (auto next = parameters.rbegin(); next != parameters.rend();) {
    Bucket bucket;
    Index count = 0;
    for (; next != parameters.rend() && count < bucket_size; ++next) {
      bucket_index_by_node_[next->value.node().get()] = buckets_.size();
      bucket.parameters.push_back(next->value);
      count += next->value.count();
    }
    bucket.values = Tensor::empty({count + std::ssize(bucket.parameters)});
    buckets_.push_back(std::move(bucket));
  }
}

std::span<float> GradientReducer::Bucket::flags() const {
  return std::span(values.data<float>(), values.count()).last(parameters.size());
}

std::span<float> GradientReducer::Bucket::pack() const {
  auto* next = values.data<float>();
  for (auto [parameter, has_gradient] : std::views::zip(parameters, flags())) {
    const Tensor gradient = parameter.grad();
    has_gradient = gradient.defined() ? 1 : 0;
    next = gradient.defined() ? std::copy_n(gradient.data<float>(), gradient.count(), next)
                              : std::fill_n(next, parameter.count(), 0.0F);
  }
  return {values.data<float>(), static_cast<size_t>(values.count())};
}

void GradientReducer::Bucket::unpack() const {
  Index offset = 0;
  for (const auto [parameter, gradient_count] : std::views::zip(parameters, flags())) {
    parameter.clear_grad();
    if (gradient_count > 0)
      backward(parameter, values.view(parameter.shape(), parameter.strides(), offset));
    offset += parameter.count();
  }
}

void GradientReducer::on_gradient_ready(const Node* leaf) {
  if (const auto position = bucket_index_by_node_.find(leaf);
      position != bucket_index_by_node_.end())
    ++buckets_[position->second].ready_count;
  // Buckets may become ready in a different order on each rank, but all ranks must reduce them in
  // the same order.
  while (launched_count_ < buckets_.size() &&
         buckets_[launched_count_].ready_count == buckets_[launched_count_].parameters.size())
    reduce_next_bucket();
}

void GradientReducer::reduce_next_bucket() {
  auto reduce = [this, &bucket = buckets_[launched_count_++],
                 previous = std::move(last_reduction_)]() mutable {
    const std::span<float> values = bucket.pack();
    if (previous.valid()) previous.get();
    team_.all_reduce_sum(values);
  };
  last_reduction_ = std::async(std::launch::async, std::move(reduce));
}

void GradientReducer::finish() {
  while (launched_count_ < buckets_.size()) reduce_next_bucket();
  if (last_reduction_.valid()) last_reduction_.get();
  for (Bucket& bucket : buckets_) {
    bucket.unpack();
    bucket.ready_count = 0;
  }
  launched_count_ = 0;
}

}  // namespace falconet
