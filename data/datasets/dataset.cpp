#include "falconet/data/datasets/dataset.h"

#include <algorithm>

#include "falconet/core/base/text.h"
#include "falconet/data/datasets/tasks/task_handler.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/unicode.h"

namespace falconet {

Rle to_rle(const Segmentation& segmentation, ImageSize size) {
  if (const Rle* mask = std::get_if<Rle>(&segmentation)) return *mask;
  require(size.width > 0, "cannot rasterize a polygon: the image has no width and height");
  return rasterize(std::get<std::vector<Polygon>>(segmentation), size);
}

bool Dataset::has(Task task) const {
  const TaskHandler& handler = get_task_handler(task);
  return std::ranges::any_of(
      images, [&](const ImageRecord& image) { return handler.has_ground_truth(image); });
}

std::vector<std::string> Dataset::get_task_names() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < kTaskNames.size(); ++i) {
    if (has(static_cast<Task>(i))) names.emplace_back(kTaskNames[i]);
  }
  return names;
}

bool Dataset::has_depth() const {
  return !images.empty() && std::ranges::all_of(images, &ImageRecord::has_depth);
}

bool Dataset::has_clouds() const {
  return !images.empty() && std::ranges::all_of(images, &ImageRecord::has_cloud);
}

void require_labels(const Dataset& dataset, Task task, std::string_view model_name) {
  if (dataset.has(task)) return get_task_handler(task).require_trainable(dataset, model_name);
  const std::string available = join_strings(dataset.get_task_names(), " and ");
  fail(
      "{}: {} needs {}, but the dataset has {}; choose another --model (`falconet train --help` "
      "lists the models by task)",
      dataset.source.string(), model_name, kTaskNames[static_cast<int>(task)],
      available.empty() ? "no annotations" : available);
}

void require_record_size(const ImageRecord& record, ImageSize size) {
  require(size == record.size, "{}: the image is {} x {}, but its record has size {} x {}",
          record.path.string(), size.width, size.height, record.size.width, record.size.height);
}

Image load_image(const ImageRecord& record) {
  Image image = record.pixels ? *record.pixels : read_image(record.path);
  require_record_size(record, image.size);
  return image;
}

std::string normalize_class_name(std::string_view name) {
  return std::string(trim(normalize_unicode(name)));
}

std::optional<int> find_label(const std::vector<Category>& categories, const Category& query) {
  auto match = std::ranges::find_if(categories, [&](const Category& category) {
    return category.id == query.id && category.name == query.name;
  });
  if (match == categories.end()) match = std::ranges::find(categories, query.name, &Category::name);
  if (match == categories.end()) {
    match = std::ranges::find(categories, normalize_class_name(query.name),
                              [](const Category& c) { return normalize_class_name(c.name); });
  }
  if (match == categories.end()) return std::nullopt;
  return static_cast<int>(match - categories.begin());
}

}  // namespace falconet
