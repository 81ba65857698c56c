#include "falconet/data/masks/components.h"

#include <map>

namespace falconet {

// A union-find over the vertical runs of the mask. Each run is joined with the runs that it touches
// in the previous column.
std::vector<Rle> split_components(const Rle& mask) {
  struct ColumnRun {
    int x, y1, y2;
    std::size_t parent;
  };
  std::vector<ColumnRun> runs;
  const auto find_root = [&](std::size_t i) {
    while (runs[i].parent != i) i = runs[i].parent = runs[runs[i].parent].parent;
    return i;
  };
  std::size_t first_candidate = 0;
  for_each_column_run(mask, [&](int x, int y1, int y2) {
    const std::size_t index = runs.size();
    runs.push_back({x, y1, y2, index});
    const auto precedes = [&](const ColumnRun& run) {
      return run.x < x - 1 || (run.x == x - 1 && run.y2 < y1);
    };
    while (precedes(runs[first_candidate])) ++first_candidate;
    for (std::size_t i = first_candidate; runs[i].x < x && runs[i].y1 <= y2; ++i) {
      const auto [first_root, second_root] = std::ranges::minmax({find_root(i), find_root(index)});
      runs[second_root].parent = first_root;
    }
  });

  std::map<std::size_t, std::vector<PixelSpan>> spans_by_root;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Index column_start = Index{runs[i].x} * mask.size.height;
    spans_by_root[find_root(i)].push_back({column_start + runs[i].y1, column_start + runs[i].y2});
  }
  std::vector<Rle> components;
  components.reserve(spans_by_root.size());
  for (auto& [root, spans] : spans_by_root) {
    components.push_back(rle_from_spans(mask.size, std::move(spans)));
  }
  return components;
}

Rle invert_mask(Rle mask) {
  if (mask.runs.front() == 0) {
    mask.runs.erase(mask.runs.begin());
  } else {
    mask.runs.insert(mask.runs.begin(), 0);
  }
  return mask;
}

}  // namespace falconet
