#include "falconet/data/datasets/read.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "falconet/data/datasets/checks.h"
#include "falconet/data/datasets/duplicates.h"
#include "falconet/data/datasets/skeletons.h"
#include "falconet/data/formats/formats.h"

namespace falconet {
namespace {

SplitData read_unchecked(const Path& path, const ReadOptions& options) {
  Source source(path);
  source.voc_origin = options.voc_origin;
  source.task = options.task;
  source.class_attribute = options.class_attribute;
  source.mask_mode = options.mask_mode;
  SplitData data = read_any_format(source, options.format);
  resolve_training_split(data);
  for (auto& [split, dataset] : data) {
    merge_equivalent_categories(dataset);
    require_pixel_coordinates(dataset);
    if (!options.crowds_as_objects || dataset.format != "coco") continue;
    for (ImageRecord& image : dataset.images) {
      for (Annotation& annotation : image.annotations) annotation.crowd = false;
    }
  }
  return data;
}

void run_checks(Dataset& dataset) {
  check_images(dataset);
  check_depth(dataset);
  clean_annotations(dataset);
}

Dataset validate_dataset(Dataset dataset) {
  run_checks(dataset);
  require_usable(dataset);
  return dataset;
}

Dataset apply_oks_sigmas(Dataset dataset, const ReadOptions& options) {
  if (!options.oks_sigmas.empty()) set_oks_sigmas(dataset, options.oks_sigmas);
  return dataset;
}

/// Removes and returns the first of `candidates` that `data` contains.
std::optional<Dataset> extract_split(SplitData& data, std::initializer_list<Split> candidates) {
  for (const Split split : candidates) {
    if (auto node = data.extract(split)) return std::move(node.mapped());
  }
  return std::nullopt;
}

/// Removes and returns `preferred`, or else `fallback`. Throws if there is only a test split.
Dataset extract_non_test_split(SplitData& data, Split preferred, Split fallback, const Path& path) {
  std::optional<Dataset> dataset = extract_split(data, {preferred, fallback});
  if (!dataset) {
    fail(
        "{}: has only a test split, which is never used for training or validation. To use it "
        "anyway, pass the path of its file or directory",
        path.string());
  }
  return std::move(*dataset);
}

Dataset read_evaluation_split(const Path& path, const ReadOptions& options) {
  SplitData data = read_unchecked(path, options);
  const bool is_auto = options.eval_split == "auto";
  if (is_auto && data.contains(Split::train)) {
    data.at(Split::train).may_be_training_data =
        parse_split_name(path.stem().native()) < Split::val;
  }
  std::optional<Dataset> dataset =
      is_auto ? extract_split(data, {Split::val, Split::test, Split::train})
              : extract_split(data, {parse_split_name(options.eval_split)});
  // Without a predefined validation split, "val" is the holdout that training uses.
  if (!dataset && options.eval_split == "val" && data.contains(Split::train)) {
    dataset = hold_out(validate_dataset(std::move(data.at(Split::train)))).val;
  }
  if (!dataset) fail("{}: has no {} split", path.string(), options.eval_split);
  return apply_oks_sigmas(std::move(*dataset), options);
}

std::vector<double> parse_oks_sigmas(std::string text) {
  std::erase_if(text, [](char c) { return c == '[' || c == ']'; });  // Accepts a JSON array.
  std::vector<double> oks_sigmas;
  for (const std::string_view token : split_words(text)) {
    oks_sigmas.push_back(parse_number_or_nan(token));
    require_setting(oks_sigmas.back() > 0 && oks_sigmas.back() <= 10,
                    "setting data.spreads: expected OKS sigmas in (0, 10], but got \"{}\"",
                    truncate_text(token));
  }
  return oks_sigmas;
}

}  // namespace

void bind(Settings& settings, ReadOptions& options) {
  settings.bind("data.crowds_as_objects", options.crowds_as_objects,
                "Read COCO annotations with iscrowd=1 as ordinary instances");
  settings.bind("data.voc_origin", options.voc_origin, {"auto", "0", "1"},
                "The coordinate of the first pixel in Pascal VOC files (auto: 0 if any coordinate "
                "is 0 or fractional, or CVAT wrote the files, else 1)");
  // A string, since the list may be empty or long.
  std::string oks_sigmas = fmt::format("{}", fmt::join(options.oks_sigmas, ","));
  settings.bind("data.spreads", oks_sigmas,
                "Comma-separated OKS sigmas, one per keypoint (default: COCO's for COCO keypoint "
                "names, else 0.079)");
  if (!oks_sigmas.empty()) options.oks_sigmas = parse_oks_sigmas(oks_sigmas);
  std::vector<std::string> format_names{"auto"};
  for (const Format& format : get_formats()) format_names.emplace_back(format.name);
  settings.bind("data.format", options.format, format_names, "The dataset's annotation format");
  settings.bind("data.class_attribute", options.class_attribute,
                "The VIA region attribute that holds the class name (default: inferred)");
  settings.bind(
      "data.mask_mode", options.mask_mode, {"auto", "instance", "semantic", "binary", "inverted"},
      "The values of mask images: instance ids, class ids, or objects on black (binary) "
      "or black objects (inverted); the last three give one instance per connected component");
  settings.bind("data.eval_split", options.eval_split, {"auto", "train", "val", "test"},
                "The split that `falconet eval` evaluates; training ignores this setting");
}

Splits read_splits(const Path& path, const std::optional<Path>& val_path,
                   const ReadOptions& options) {
  SplitData data = read_unchecked(path, options);
  const bool has_train = data.contains(Split::train);
  Dataset train = validate_dataset(extract_non_test_split(data, Split::train, Split::val, path));
  Splits splits{.train = apply_oks_sigmas(std::move(train), options)};
  splits.train.problems.append_range(find_annotation_issues(splits.train, options.task));
  if (!has_train) {
    splits.train.problems.push_back(
        {path, "has no training split, so the validation split is used for training"});
  }
  if (val_path) data = read_unchecked(*val_path, options);
  if (val_path || data.contains(Split::val)) {
    splits.val = validate_dataset(
        extract_non_test_split(data, Split::val, Split::train, val_path.value_or(path)));
    match_categories(splits.val, splits.train.categories);
    splits.val.problems.append_range(find_duplicate_images(splits.train, splits.val));
  } else {
    splits = hold_out(std::move(splits.train));
  }
  splits.val.problems.append_range(find_untrained_classes(splits.train, splits.val));
  return splits;
}

Dataset read_all(const Path& path, const ReadOptions& options) {
  SplitData data = read_unchecked(path, options);
  Dataset dataset = extract_non_test_split(data, Split::train, Split::val, path);
  if (std::optional<Dataset> val = extract_split(data, {Split::val})) {
    append_dataset(dataset, std::move(*val));
  }
  return apply_oks_sigmas(validate_dataset(std::move(dataset)), options);
}

Dataset read_evaluation_set(const Path& path, const ReadOptions& options) {
  return validate_dataset(read_evaluation_split(path, options));
}

Dataset read_ground_truth(const Path& path, const ReadOptions& options) {
  Dataset dataset = read_evaluation_split(path, options);
  align_labels_with_images(dataset);
  require_usable(dataset);
  return dataset;
}

SplitData read_every_split(const Path& path, const ReadOptions& options, CheckLevel check_level) {
  SplitData data = read_unchecked(path, options);
  Dataset& first = data.begin()->second;
  for (auto& [split, dataset] : data) {
    if (check_level == CheckLevel::full) run_checks(dataset);
    // Training needs no other split, and a test split often has no annotations.
    if (&dataset == &first || split == Split::val) require_usable(dataset);
    if (&dataset != &first) merge_categories(first, dataset);
  }
  for (auto& [split, dataset] : data) dataset.categories = first.categories;
  first.problems.append_range(find_annotation_issues(first, options.task));
  return data;
}

}  // namespace falconet
