#include "falconet/data/datasets/checks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "falconet/core/base/mapped_file.h"
#include "falconet/core/base/text.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/data/datasets/alignment.h"
#include "falconet/data/datasets/tasks/boxes.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/json/json.h"
#include "falconet/data/io/limits.h"
#include "falconet/data/rgbd/point_cloud.h"
#include "falconet/data/transforms/image_transform.h"

namespace falconet {
namespace {

ImageHeader read_record_header(const ImageRecord& image) {
  require(!image.file_name.empty(), "image {} has no file name", image.id);
  require_input_file(image.path);
  const MappedFile file(image.path);
  return parse_image_header(file.bytes());
}

void align_with_files(Dataset& dataset, UnusableImages policy) {
  std::vector<std::optional<ImageHeader>> headers(dataset.images.size());
  std::vector<std::string> errors(dataset.images.size());
  parallel_for(std::ssize(headers), [&](Index i) {
    const ImageRecord& image = dataset.images[i];
    if (policy == UnusableImages::keep && !is_file(image.path)) return;
    try {
      headers[i] = read_record_header(image);
    } catch (const Error& error) {
      errors[i] = get_error_cause(error, image.path);
    }
  });
  for (const auto [image, error] : std::views::zip(dataset.images, errors)) {
    if (error.empty() || policy == UnusableImages::keep) continue;
    dataset.problems.push_back({image.path, error + "; skipped"});
    image.size = {};
  }
  align_labels(dataset, headers, policy);
}

/// If validate(*path) throws, clears `path` and appends a warning.
template <class Validate>
void check_sidecar(std::optional<Path>& path, std::vector<Problem>& warnings,
                   const Validate& validate) {
  if (!path) return;
  try {
    validate(*path);
  } catch (const Error& error) {
    warnings.push_back({*path, get_error_cause(error, *path) + "; ignored"});
    path.reset();
  }
}

void warn_missing_sidecars(Dataset& dataset, bool (ImageRecord::*has_sidecar)() const,
                           std::string_view sidecar_name) {
  const Index present_count = std::ranges::count_if(dataset.images, has_sidecar);
  for (const ImageRecord& image : dataset.images) {
    if (present_count == 0 || (image.*has_sidecar)()) continue;
    dataset.problems.push_back(
        {image.path, fmt::format("has no {0}, unlike {1} other images; an input stream can use the "
                                 "{0} only if every image has one",
                                 sidecar_name, present_count)});
  }
}

/// For each label, whether it has an instance that is not ignored.
std::vector<bool> find_present_classes(const Dataset& dataset) {
  std::vector<bool> is_present(dataset.categories.size());
  for (const ImageRecord& image : dataset.images) {
    for (const Annotation& annotation : image.annotations) {
      if (!annotation.ignored()) is_present[annotation.label] = true;
    }
  }
  return is_present;
}

/// A suffix for an error message. The likely cause of the error is the first warning about data
/// that was removed, or else the first warning.
std::string format_first_warning(const Dataset& dataset) {
  if (dataset.problems.empty()) return "";
  auto warning = std::ranges::find_if(dataset.problems, [](const Problem& problem) {
    return problem.message.contains("skipped") || problem.message.contains("dropped");
  });
  if (warning == dataset.problems.end()) warning = dataset.problems.begin();
  return fmt::format(". Problem {} of {}: {}: {}", warning - dataset.problems.begin() + 1,
                     dataset.problems.size(), warning->file.string(), warning->message);
}

}  // namespace

void check_images(Dataset& dataset) {
  align_with_files(dataset, UnusableImages::skip);
  std::erase_if(dataset.images, [](const ImageRecord& image) { return image.size == ImageSize{}; });
}

void align_labels_with_images(Dataset& dataset) { align_with_files(dataset, UnusableImages::keep); }

void require_pixel_coordinates(const Dataset& dataset) {
  const ImageRecord* example = nullptr;
  for (const ImageRecord& image : dataset.images) {
    if (!std::ranges::all_of(image.annotations, looks_normalized, &Annotation::box)) return;
    const auto is_subpixel = [](const Annotation& a) { return std::fmod(a.box.area(), 1) != 0; };
    if (example == nullptr && std::ranges::any_of(image.annotations, is_subpixel)) example = &image;
  }
  if (example == nullptr) return;
  const Box& box = example->annotations.front().box;
  fail(
      "{}: the coordinates of all boxes are between 0 and 1, such as ({:g}, {:g}, {:g}, {:g}) in "
      "{}. They appear to be normalized, but must be in pixels; multiply them by the image's width "
      "and height",
      dataset.source.string(), box.x1, box.y1, box.x2, box.y2, example->file_name);
}

void check_depth(Dataset& dataset) {
  std::vector<std::vector<Problem>> warnings(dataset.images.size());
  parallel_for(std::ssize(warnings), [&](Index i) {
    ImageRecord& image = dataset.images[i];
    check_sidecar(image.depth_path, warnings[i],
                  [&](const Path& path) { require_valid_depth(read_depth(path), image.size); });
    check_sidecar(image.cloud_path, warnings[i], check_point_cloud_header);
  });
  for (const std::vector<Problem>& image_warnings : warnings) {
    dataset.problems.append_range(image_warnings);
  }
  warn_missing_sidecars(dataset, &ImageRecord::has_depth, "depth map");
  if (dataset.has_depth()) warn_missing_sidecars(dataset, &ImageRecord::has_cloud, "point cloud");
}

void clean_annotations(Dataset& dataset) {
  const auto handlers = get_task_handlers();
  for (ImageRecord& image : dataset.images) {
    for (Annotation& annotation : image.annotations) {
      const Box original = annotation.box;
      for (const TaskHandler* handler : handlers) {
        const std::optional<std::string> warning = handler->clean_field(annotation, image.size);
        if (!warning) continue;
        dataset.problems.push_back(
            {image.path, fmt::format("the {} at ({:g}, {:g}, {:g}, {:g}) {}",
                                     dataset.categories[annotation.label].name, original.x1,
                                     original.y1, original.x2, original.y2, *warning)});
      }
    }
    for (const TaskHandler* handler : handlers) {
      if (const std::optional<std::string> warning = handler->drop_invalid_instances(image)) {
        dataset.problems.push_back({image.path, *warning});
      }
    }
  }
}

void require_usable(const Dataset& dataset) {
  const std::string source = dataset.source;
  require(!dataset.images.empty(), "{}: has no usable images{}", source,
          format_first_warning(dataset));
  require(std::ssize(dataset.categories) <= kMaxClasses,
          "{}: has {} classes, which exceeds the limit of {}", source, dataset.categories.size(),
          kMaxClasses);
  for (const Category& category : dataset.categories) {
    require(!category.name.contains('\0'), "{}: the class name {} contains a NUL character", source,
            quote_json(truncate_text(category.name)));
    require(is_utf8(category.name),
            "{}: the class name {} is not UTF-8; save the file that defines it as UTF-8", source,
            quote_json(truncate_text(category.name)));
  }
  Index instance_count = 0;
  Index crowd_count = 0;
  Index ignored_count = 0;
  for (const ImageRecord& image : dataset.images) {
    require(image.instance_count() <= kMaxInstancesPerImage,
            "{}: {} has {} instances, which exceeds the limit of {} per image", source,
            image.file_name, image.instance_count(), kMaxInstancesPerImage);
    instance_count += image.instance_count();
    crowd_count += std::ranges::count_if(image.annotations, &Annotation::crowd);
    ignored_count += std::ranges::count_if(image.annotations, &Annotation::ignored);
  }
  require(instance_count > 0, "{}: has no usable annotations{}", source,
          format_first_warning(dataset));
  require(crowd_count < instance_count,
          "{}: all {} annotations have iscrowd: 1, and training and evaluation ignore crowds. If "
          "they are single instances, add --set data.crowds_as_objects=true",
          source, instance_count);
  require(ignored_count < instance_count,
          "{}: all {} annotations are marked difficult, so training and evaluation ignore them",
          source, instance_count);
}

std::vector<Problem> find_untrained_classes(const Dataset& train, const Dataset& val) {
  const std::vector<bool> in_train = find_present_classes(train);
  const std::vector<bool> in_val = find_present_classes(val);
  std::vector<std::string> names;
  for (const auto [label, category] : std::views::enumerate(train.categories)) {
    if (in_val[label] && !in_train[label]) names.push_back(category.name);
  }
  if (names.empty()) return {};
  return {{val.source, "these classes have validation instances but no training instances: " +
                           truncate_text(join_strings(names), 1000)}};
}

std::vector<Problem> find_annotation_issues(const Dataset& dataset, Task task) {
  std::vector<Problem> warnings;
  std::map<std::string, std::string> name_by_key;
  for (const Category& category : dataset.categories) {
    const std::string key =
        fmt::format("{}", fmt::join(split_words(to_lower(category.name), " ._-"), " "));
    const std::string& first_name = name_by_key.emplace(key, category.name).first->second;
    if (first_name == category.name) continue;
    warnings.push_back(
        {dataset.source,
         fmt::format(
             R"(the classes "{}" and "{}" differ only in case or punctuation; they are not merged)",
             truncate_text(first_name), truncate_text(category.name))});
  }
  warnings.append_range(get_task_handler(task).find_training_issues(dataset));
  return warnings;
}

std::vector<Problem> find_small_objects(const Dataset& dataset,
                                        const Preprocessing& preprocessing) {
  constexpr double kMinSize = 4;  // The stride of the finest feature map.
  std::vector<Problem> warnings;
  for (const ImageRecord& image : dataset.images) {
    if (image.annotations.empty() || image.size == ImageSize{}) continue;
    const double scale = compute_resize_transform(image.size, preprocessing).scale();
    Index small_count = 0;
    double smallest_size = kMinSize;
    for (const Annotation& annotation : image.annotations) {
      const double size = scale * std::sqrt(std::abs(annotation.box.area()));
      if (annotation.ignored() || size >= kMinSize) continue;
      ++small_count;
      smallest_size = std::min(smallest_size, size);
    }
    if (small_count == 0) continue;
    warnings.push_back(
        {image.path, fmt::format("{} instance(s) are too small to detect at --image-size {}: the "
                                 "smallest is resized to {:.1f} pixels, and the minimum is {}",
                                 small_count, preprocessing.image_size, smallest_size, kMinSize)});
  }
  return warnings;
}

}  // namespace falconet
