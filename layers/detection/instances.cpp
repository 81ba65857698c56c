#include "falconet/layers/detection/instances.h"

#include <algorithm>
#include <ranges>

#include "falconet/core/structures/tensor_conversion.h"
#include "falconet/layers/ops/indexing.h"

namespace falconet {

ImageInput get_image_input(const Batch& batch, Index batch_index) {
  const Sample& sample = batch.samples.at(batch_index);
  return {
      .pixels = slice(batch.pixels, 0, batch_index, batch_index + 1),
      .size = Tensor::of({2}, {1.0 * sample.size.width, 1.0 * sample.size.height}, DType::float64),
      .scale = Tensor::full({}, sample.scale, DType::float64),
      .min_score = batch.min_score};
}

Instances Instances::operator[](const Tensor& indices) const {
  Instances result = *this;
  for (Tensor* field : {&result.scores, &result.labels, &result.boxes, &result.masks,
                        &result.polygons, &result.keypoints, &result.grasps}) {
    if (field->defined()) *field = index_select(*field, 0, indices);
  }
  return result;
}

std::vector<Detection> to_detections(const Instances& instances) {
  require(instances.scores.rank() == 1, "Instances: expected scores [D], but got {}",
          instances.scores.shape());
  std::vector<Detection> detections(instances.scores.size(0));
  const auto assign = [&](std::string_view name, const Tensor& field, auto member, auto convert) {
    if (!field.defined()) return;
    require(field.size(0) == std::ssize(detections), "Instances: {} is {}, but there are {} scores",
            name, field.shape(), detections.size());
    for (auto&& [detection, value] : std::views::zip(detections, std::invoke(convert, field)))
      detection.*member = std::move(value);
  };
  assign("scores", instances.scores, &Detection::score, &Tensor::values);
  assign("labels", instances.labels, &Detection::label, &Tensor::indices);
  assign("boxes", instances.boxes, &Detection::box, to_boxes);
  assign("keypoints", instances.keypoints, &Detection::pose, to_poses);
  assign("grasps", instances.grasps, &Detection::grasp, to_grasps);
  assign("polygons", instances.polygons, &Detection::polygon, [](const Tensor& points) {
    std::vector<Polygon> polygons = to_polygons(points);
    for (Polygon& polygon : polygons)
      polygon.erase(std::ranges::unique(polygon).begin(), polygon.end());
    return polygons;
  });
  assign("masks", instances.masks, &Detection::mask, [&](const Tensor& probabilities) {
    const Tensor dense = probabilities.to(DType::float32).contiguous();
    const ImageSize grid{static_cast<int>(dense.size(2)), static_cast<int>(dense.size(1))};
    std::vector<Mask> masks;
    for (const auto& [i, detection] : std::views::enumerate(detections)) {
      const float* first = dense.data<float>() + i * grid.width * grid.height;
      masks.push_back({detection.box, grid, {first, first + grid.width * grid.height}});
    }
    return masks;
  });
  return detections;
}

}  // namespace falconet
