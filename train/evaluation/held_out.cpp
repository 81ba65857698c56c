#include "falconet/train/evaluation/held_out.h"

#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "falconet/data/io/input.h"
#include "falconet/train/checkpoint/run_directory.h"
#include "falconet/train/checkpoint/split_manifest.h"

namespace falconet {
namespace {

enum class ImageRole { training, held_out, unknown };

/// The role of each image of a run, by checksum and by file name.
struct RunSplit {
  std::map<std::string, ImageRole> by_checksum, by_name;
  Index held_out_count = 0;
  Path data_path;  ///< Empty if the run has no config.json, or its data was in memory.
};

RunSplit read_run_split(const Path& manifest_path) try {
  RunSplit split;
  const auto manifest = nlohmann::json::parse(read_file(manifest_path));
  // An image that is in both splits was validation data too, so "val" comes last.
  for (const auto& [key, role] :
       {std::pair("train", ImageRole::training), std::pair("val", ImageRole::held_out)}) {
    for (const auto& name : manifest.at(key)) split.by_name[name.get<std::string>()] = role;
    for (const auto& checksum : manifest.at("checksums").at(key)) {
      split.by_checksum[checksum.get<std::string>()] = role;
    }
  }
  split.held_out_count = std::ssize(manifest.at("val"));
  const Path config_path = manifest_path.parent_path() / RunDirectory::kConfig;
  if (is_file(config_path)) {
    split.data_path = parse_settings(read_file(config_path), config_path.string())["data.train"];
  }
  return split;
} catch (const nlohmann::json::exception& error) {
  fail("{}: the split manifest is corrupt: {}", manifest_path.string(), error.what());
}

struct ImageRoles {
  std::vector<ImageRole> roles;  ///< Per image.
  bool is_run_data = false;

  Index count(ImageRole role) const { return std::ranges::count(roles, role); }
};

/// A checksum recognizes an image that was moved or renamed. A file name recognizes one that was
/// relabeled, but only in the run's own data or directory, because unrelated datasets share names
/// such as 1.jpg.
ImageRoles identify_images(const Dataset& dataset, const Path& dataset_path,
                           const RunSplit& split) {
  const auto find_role = [](const std::map<std::string, ImageRole>& roles, const std::string& key) {
    const auto entry = roles.find(key);
    return entry != roles.end() ? entry->second : ImageRole::unknown;
  };
  const auto manifest = nlohmann::json::parse(make_split_manifest({.train = dataset}));
  ImageRoles result;
  for (const auto& checksum : manifest.at("checksums").at("train")) {
    result.roles.push_back(find_role(split.by_checksum, checksum.get<std::string>()));
  }
  std::error_code ignored;
  result.is_run_data = 2 * result.count(ImageRole::unknown) < std::ssize(result.roles) ||
                       std::filesystem::equivalent(dataset_path, split.data_path, ignored);
  const Path run_data_directory =
      is_file(split.data_path) ? split.data_path.parent_path() : split.data_path;
  for (auto&& [role, image, name] :
       std::views::zip(result.roles, dataset.images, manifest.at("train"))) {
    if (role != ImageRole::unknown) continue;
    if (result.is_run_data ||
        std::filesystem::equivalent(image.path, run_data_directory / image.file_name, ignored)) {
      role = find_role(split.by_name, name.get<std::string>());
    }
  }
  return result;
}

void keep_images(Dataset& dataset, const std::vector<ImageRole>& roles, const auto& is_kept) {
  std::vector<ImageRecord> kept;
  for (auto&& [image, role] : std::views::zip(dataset.images, roles)) {
    if (is_kept(role)) kept.push_back(std::move(image));
  }
  dataset.images = std::move(kept);
}

}  // namespace

EvaluationSet read_held_out_set(const Detector& detector, const Path& model_file,
                                const Path& dataset_path, const ReadOptions& options) {
  Dataset dataset = read_evaluation_dataset(detector, dataset_path, options);
  if (options.eval_split == "train") return {std::move(dataset)};
  const Path manifest_path = std::filesystem::canonical(model_file).parent_path() / "split.json";
  if (!is_file(manifest_path)) {
    if (!dataset.may_be_training_data) return {std::move(dataset)};
    return {std::move(dataset),
            "all of the data, which has no validation split. There is no split.json beside the "
            "model; if it was trained on this dataset, --set data.eval_split=val selects the "
            "held-out 20 %."};
  }

  const RunSplit split = read_run_split(manifest_path);
  ImageRoles images = identify_images(dataset, dataset_path, split);
  // The run may have held out other images than the split that was read: cross-validation, for
  // example, pools the training and validation splits.
  if (images.count(ImageRole::unknown) == 0 && !dataset.may_be_training_data &&
      options.eval_split != "test" && images.count(ImageRole::held_out) < split.held_out_count) {
    ReadOptions pool_options = options;
    pool_options.task = detector.blueprint().labels;
    Dataset pool = read_all(dataset_path, pool_options);
    match_categories(pool, detector.categories());
    ImageRoles pool_images = identify_images(pool, dataset_path, split);
    if (pool_images.count(ImageRole::held_out) > images.count(ImageRole::held_out)) {
      dataset = std::move(pool);
      images = std::move(pool_images);
    }
  }

  if (images.count(ImageRole::training) == 0) {
    const bool is_held_out = images.count(ImageRole::held_out) == std::ssize(dataset.images);
    return {std::move(dataset), is_held_out ? "which the run held out" : ""};
  }

  const bool selects_held_out = images.is_run_data && images.count(ImageRole::held_out) > 0;
  keep_images(dataset, images.roles, [&](ImageRole role) {
    return selects_held_out ? role == ImageRole::held_out : role != ImageRole::training;
  });
  require(!dataset.images.empty(),
          "{}: the model was trained on all {} images, according to {}; give its validation data, "
          "or --set data.eval_split=train to score the training images",
          dataset_path.string(), images.roles.size(), manifest_path.string());
  std::string description = fmt::format("which the run {}. Training images omitted: {}",
                                        selects_held_out ? "held out" : "did not train on",
                                        images.count(ImageRole::training));
  if (selects_held_out && images.count(ImageRole::unknown) > 0) {
    description += fmt::format("; images omitted that are not in split.json: {}",
                               images.count(ImageRole::unknown));
  }
  return {std::move(dataset), description};
}

}  // namespace falconet
