#include "falconet/data/datasets/split.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "falconet/data/io/input.h"

namespace falconet {
namespace {

/// The lowercase runs of two or more letters in `name`, without stop words.
std::vector<std::string> tokenize_name(std::string_view name) {
  static const std::set<std::string_view> kStopWords{
      "annotation", "annotations", "coco", "csv",   "data",   "dataset", "image", "images",
      "img",        "imgs",        "json", "label", "labels", "mask",    "masks", "set",
      "split",      "via",         "obj",  "list",  "ids",    "files"};
  std::string letters = to_lower(name);
  std::ranges::replace_if(letters, [](char c) { return c >= 0 && (c < 'a' || c > 'z'); }, ' ');
  std::vector<std::string> tokens;
  for (const std::string_view token : split_words(letters)) {
    if (token.size() > 1 && !kStopWords.contains(token)) tokens.emplace_back(token);
  }
  return tokens;
}

/// Removes the images of `other` from `train`. If that would remove all images, removes none and
/// returns false.
bool remove_overlap(Dataset& train, const Dataset& other, Split other_split) {
  std::unordered_set<std::string_view> other_paths;
  for (const ImageRecord& image : other.images) other_paths.insert(image.path.native());
  const auto is_in_other = [&](const ImageRecord& image) {
    return other_paths.contains(image.path.native()) && is_file(image.path);
  };
  if (!train.images.empty() && std::ranges::all_of(train.images, is_in_other)) {
    train.problems.push_back(
        {other.source, fmt::format("the {} split contains all training images, so it is ignored",
                                   get_name(other_split))});
    return false;
  }
  for (const ImageRecord& image : train.images) {
    if (!is_in_other(image)) continue;
    train.problems.push_back(
        {image.path,
         fmt::format("is also in the {} split; excluded from training", get_name(other_split))});
  }
  std::erase_if(train.images, is_in_other);
  return true;
}

}  // namespace

std::string_view get_name(Split split) {
  constexpr std::array kNames{"train", "none", "val", "test"};
  return kNames[static_cast<int>(split)];
}

// Only the last token counts, so "balloon_test" is a test split and "test_tubes" is not.
Split parse_split_name(std::string_view name) {
  const std::vector<std::string> tokens = tokenize_name(name);
  if (tokens.empty()) return Split::none;
  const std::string& last = tokens.back();
  if (last == "train" || last == "training") return Split::train;
  if (tokens.size() > 1 && tokens[tokens.size() - 2] == "train") return Split::none;  // train_val
  if (last == "val" || last == "valid" || last == "validation") return Split::val;
  return last == "test" || last == "testing" ? Split::test : Split::none;
}

bool is_plain_split_name(std::string_view name) {
  return tokenize_name(name).size() == 1 && parse_split_name(name) != Split::none;
}

std::set<std::string> select_split_directories(const std::set<std::string>& names) {
  using Tokens = std::vector<std::string>;
  const auto get_prefix = [](const std::string& name) {
    Tokens tokens = tokenize_name(name);
    if (parse_split_name(name) != Split::none) tokens.pop_back();
    return tokens;
  };
  std::map<Tokens, std::set<Split>> splits_by_prefix;
  std::set<Split> all_splits;
  for (const std::string& name : names) {
    splits_by_prefix[get_prefix(name)].insert(parse_split_name(name));
    all_splits.insert(parse_split_name(name));
  }
  // With a training directory, the others are splits whatever their prefix: day_train, night_test.
  const bool has_training_directory =
      all_splits.contains(Split::train) &&
      (!all_splits.contains(Split::none) || splits_by_prefix[Tokens()].contains(Split::train));
  std::set<std::string> split_names;
  for (const std::string& name : names) {
    if (parse_split_name(name) == Split::none) continue;
    const Tokens prefix = get_prefix(name);
    if (has_training_directory || prefix.empty() || splits_by_prefix[prefix].size() > 1) {
      split_names.insert(name);
    }
  }
  return split_names;
}

Split find_split_in_path(const Path& path) {
  for (const Path& component : path) {
    const Split split = parse_split_name(component.native());
    if (split != Split::none) return split;
  }
  return Split::none;
}

void resolve_training_split(SplitData& data) {
  if (auto unassigned = data.extract(Split::none)) {
    const std::vector<ImageRecord>& images = unassigned.mapped().images;
    if (!data.contains(Split::train)) {
      unassigned.key() = Split::train;
    } else if (!images.empty()) {
      data[Split::train].problems.push_back(
          {unassigned.mapped().source,
           fmt::format("{} is not assigned to a split; ignored ({} image(s) in total)",
                       images.front().file_name, images.size())});
    }
    data.insert(std::move(unassigned));
  }
  if (!data.contains(Split::train)) return;
  for (const Split split : {Split::val, Split::test}) {
    if (data.contains(split) && !remove_overlap(data[Split::train], data[split], split)) {
      data.erase(split);
    }
  }
}

}  // namespace falconet
