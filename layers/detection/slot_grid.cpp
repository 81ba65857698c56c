#include "falconet/layers/detection/slot_grid.h"

#include <algorithm>
#include <ranges>

#include "falconet/layers/ops.h"
#include "falconet/layers/ops/image/resampling.h"

namespace falconet {
namespace {

std::vector<SlotGrid::Level> get_grid_levels(const Pyramid& pyramid) {
  std::vector<SlotGrid::Level> levels;
  for (const auto& [i, feature_map] : std::views::enumerate(pyramid.maps))
    levels.push_back({{feature_map.size(1), feature_map.size(2)}, pyramid.stride(i)});
  return levels;
}

}  // namespace

SlotGrid::SlotGrid(std::vector<Level> levels, Index per_cell)
    : levels_(std::move(levels)), per_cell_(per_cell) {
  std::vector<Index> sizes;
  for (const Level& level : levels_) {
    offsets_.push_back(offsets_.back() + level.cells.area() * per_cell);
    sizes.insert(sizes.end(), {level.cells.x, level.cells.y});
  }
  level_sizes_ = reshape(Tensor::from_indices(sizes), {-1, 2});
}

SlotGrid::SlotGrid(const Pyramid& pyramid, Index per_cell)
    : SlotGrid(get_grid_levels(pyramid), per_cell) {
  level_sizes_ = stack(
      std::ranges::to<std::vector>(pyramid.maps | std::views::transform(get_spatial_size)), 0);
}

GridSlot SlotGrid::operator[](Index index) const {
  const Index level = std::ranges::upper_bound(offsets_, index) - offsets_.begin() - 1;
  const Index cell = (index - offsets_[level]) / per_cell_;
  const auto [cells, stride] = levels_[level];
  return {level, cell / cells.x, cell % cells.x, index % per_cell_, stride};
}

Tensor SlotGrid::count_priors() const {
  return select(level_sizes_, 1, 0) * select(level_sizes_, 1, 1) * per_cell_;
}

PriorLocations SlotGrid::locate(const Tensor& indices) const {
  const Tensor prior_counts = count_priors();
  Tensor levels = zeros_like(indices);
  std::vector offsets{Tensor::zeros({}, DType::int64)};
  std::vector strides{levels_[0].stride};
  for (Index level = 1; level < std::ssize(levels_); ++level) {
    offsets.push_back(offsets.back() + select(prior_counts, 0, level - 1));
    strides.push_back(levels_[level].stride);
    levels = levels + (indices >= offsets.back());
  }
  const Tensor cell_indices =
      floor_divide(indices - index_select(stack(offsets, 0), 0, levels), per_cell_);
  const Tensor widths = index_select(select(level_sizes_, 1, 0), 0, levels);
  PriorLocations locations{
      .levels = levels,
      .indices_in_cell = remainder(indices, per_cell_),
      .cells = stack({remainder(cell_indices, widths), floor_divide(cell_indices, widths)}, 1),
      .strides =
          index_select(Tensor::of({std::ssize(strides), 1}, strides, DType::float64), 0, levels)};
  locations.centers = (locations.cells.to(DType::float64) + 0.5) * locations.strides;
  return locations;
}

PriorLocations SlotGrid::locate_all() const { return locate(arange(sum(count_priors()))); }

Tensor SlotGrid::flatten(std::span<const Tensor> feature_maps) const {
  std::vector<Tensor> levels;
  for (const Tensor& x : feature_maps)
    levels.push_back(
        reshape(x, {x.size(0), x.size(1) * x.size(2) * per_cell_, x.size(3) / per_cell_}));
  return concatenate(levels, 1);
}

}  // namespace falconet
