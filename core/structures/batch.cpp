#include "falconet/core/structures/batch.h"

namespace falconet {

Skeleton get_shared_skeleton(const std::vector<Category>& categories) {
  const Category* first = nullptr;
  for (const Category& category : categories) {
    if (category.skeleton.empty()) continue;
    if (first == nullptr) first = &category;
    require(category.skeleton.names == first->skeleton.names,
            "the classes {} and {} have different keypoints, but a model has one skeleton",
            first->name, category.name);
  }
  return first != nullptr ? first->skeleton : Skeleton{};
}

}  // namespace falconet
