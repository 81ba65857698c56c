#include "falconet/data/datasets/summary.h"

#include <fmt/ranges.h>

#include <numeric>

#include "falconet/core/base/quantile.h"
#include "falconet/core/base/text.h"
#include "falconet/data/datasets/checks.h"
#include "falconet/data/datasets/duplicates.h"
#include "falconet/data/datasets/tasks/task_handler.h"
#include "falconet/data/io/json/json.h"

namespace falconet {
namespace {

/// Also appends the size of each instance to `sizes`.
SplitSummary summarize_split(Split split, const Dataset& dataset, std::vector<double>& sizes) {
  SplitSummary summary{.name = std::string(get_name(split)),
                       .image_count = std::ssize(dataset.images),
                       .class_counts = std::vector<Index>(dataset.categories.size())};
  for (const ImageRecord& image : dataset.images) {
    if (image.instance_count() == 0) ++summary.background_count;
    summary.crowd_count += std::ranges::count_if(image.annotations, &Annotation::crowd);
    summary.difficult_count += std::ranges::count_if(image.annotations, &Annotation::difficult);
    for (const TaskHandler* handler : get_task_handlers()) {
      handler->count_instances(image, summary.class_counts, sizes);
    }
  }
  return summary;
}

/// If `data` has only one of the training and validation splits, holds out a validation split as
/// training would. Returns true if it did.
bool add_holdout_split(SplitData& data) {
  if (data.contains(Split::train) == data.contains(Split::val)) return false;
  Dataset& dataset = data.begin()->second;
  if (std::ranges::all_of(dataset.images, [&](const ImageRecord& image) {
        return image.file_name == dataset.images[0].file_name;
      })) {
    dataset.problems.push_back(
        {dataset.source, "cannot hold out a validation split from one image"});
    return false;
  }
  Splits splits = hold_out(std::move(dataset));
  data[Split::train] = std::move(splits.train);
  data[Split::val] = std::move(splits.val);
  return true;
}

}  // namespace

Index SplitSummary::instance_count() const {
  return std::reduce(class_counts.begin(), class_counts.end());
}

Index DatasetSummary::image_count() const {
  Index total = 0;
  for (const SplitSummary& split : splits) total += split.image_count;
  return total;
}

Index DatasetSummary::instance_count() const {
  Index total = 0;
  for (const SplitSummary& split : splits) total += split.instance_count();
  return total;
}

std::string DatasetSummary::to_json() const {
  std::vector<std::string> split_entries, problem_entries;
  for (const SplitSummary& split : splits) {
    split_entries.push_back(fmt::format(
        R"("{}":{{"images":{},"backgrounds":{},"objects":{},"crowds":{},"difficult":{},)"
        R"("per_class":[{}]}})",
        split.name, split.image_count, split.background_count, split.instance_count(),
        split.crowd_count, split.difficult_count, fmt::join(split.class_counts, ",")));
  }
  for (const auto& [file, message] : problems) {
    problem_entries.push_back(fmt::format(R"({{"file":{},"message":{}}})",
                                          quote_json(file.native()), quote_json(message)));
  }
  return fmt::format(
      R"({{"format":"{}","images":{},"objects":{},"classes":{},"labels":{},"splits":{{{}}},)"
      R"("held_out":{},"sizes":[{:.1f}],"problems":[{}]}})",
      format, image_count(), instance_count(), format_json_strings(class_names),
      format_json_strings(annotation_types), join_strings(split_entries, ","), held_out,
      fmt::join(size_quantiles, ","), join_strings(problem_entries, ","));
}

DatasetSummary summarize_dataset(SplitData data, const Preprocessing& preprocessing) {
  data.erase(Split::none);
  const Dataset& first = data.begin()->second;
  DatasetSummary summary{.format = first.format, .annotation_types = first.get_task_names()};
  if (first.has_depth()) summary.annotation_types.emplace_back("depth");
  for (const Category& category : first.categories) summary.class_names.push_back(category.name);
  summary.held_out = add_holdout_split(data);

  std::vector<double> sizes;
  for (auto entry = data.begin(); entry != data.end(); ++entry) {
    const auto& [split, dataset] = *entry;
    summary.splits.push_back(summarize_split(split, dataset, sizes));
    summary.problems.append_range(dataset.problems);
    for (auto previous = data.begin(); previous != entry; ++previous) {
      if (summary.held_out && split == Split::val) break;  // hold_out keeps duplicates together.
      summary.problems.append_range(find_duplicate_images(previous->second, dataset));
    }
    if (split == Split::val && entry != data.begin()) {
      summary.problems.append_range(find_untrained_classes(data.begin()->second, dataset));
    }
  }
  for (const auto& [split, dataset] : data) {
    summary.problems.append_range(find_small_objects(dataset, preprocessing));
  }
  if (sizes.empty()) return summary;
  for (const double level : DatasetSummary::kQuantileLevels) {
    summary.size_quantiles.push_back(quantile(sizes, level));
  }
  return summary;
}

}  // namespace falconet
