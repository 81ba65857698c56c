// A file is read and hashed only if a file that it is compared with has the same size.
#include "falconet/data/datasets/duplicates.h"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/io/input.h"

namespace falconet {
namespace {

struct FileFingerprint {
  const Path* path;
  Index image_index = 0;
  std::size_t value = 0;  ///< The file size in the first pass, and the content hash in the second.
};

using Fingerprints = std::vector<FileFingerprint>;

Fingerprints get_file_sizes(const Dataset& dataset) {
  Fingerprints files;
  for (const auto [index, image] : std::views::enumerate(dataset.images)) {
    std::error_code error;
    const auto byte_count = std::filesystem::file_size(image.path, error);
    if (!error && byte_count > 0) files.push_back({&image.path, index, byte_count});
  }
  return files;
}

void drop_unmatched_files(Fingerprints& files, const Fingerprints& other_files) {
  std::unordered_set<std::size_t> values;
  for (const FileFingerprint& file : other_files) values.insert(file.value);
  std::erase_if(files, [&](const FileFingerprint& file) { return !values.contains(file.value); });
}

void hash_contents(Fingerprints& files) {
  parallel_for(std::ssize(files), [&](Index i) {
    files[i].value = std::hash<std::string>()(read_input(*files[i].path));
  });
}

void drop_unique_files(Fingerprints& files) {
  std::unordered_map<std::size_t, int> counts;
  for (const FileFingerprint& file : files) ++counts[file.value];
  std::erase_if(files, [&](const FileFingerprint& file) { return counts[file.value] == 1; });
}

/// SOURCE for a path that ends in SOURCE.rf.HASH.jpg, and otherwise empty.
std::string_view get_roboflow_source(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  const std::size_t length = path.find(".rf.");
  return length == path.npos ? "" : path.substr(0, length);
}

}  // namespace

std::vector<std::pair<Index, Index>> find_image_copies(const Dataset& dataset) {
  std::vector<std::pair<Index, Index>> copies;
  const auto add = [&](auto& first_indices, const auto& key, Index index) {
    const auto [first, is_new] = first_indices.emplace(key, index);
    if (!is_new) copies.emplace_back(first->second, index);
  };
  Fingerprints files = get_file_sizes(dataset);
  drop_unique_files(files);
  hash_contents(files);
  std::unordered_map<std::size_t, Index> index_by_hash;
  for (const FileFingerprint& file : files) add(index_by_hash, file.value, file.image_index);

  std::unordered_map<std::string_view, Index> index_by_source;
  for (const auto [index, image] : std::views::enumerate(dataset.images)) {
    const std::string_view source = get_roboflow_source(image.path.native());
    if (!source.empty()) add(index_by_source, source, index);
  }
  return copies;
}

std::vector<Problem> find_duplicate_images(const Dataset& first, const Dataset& second) {
  Fingerprints first_files = get_file_sizes(first);
  Fingerprints second_files = get_file_sizes(second);
  drop_unmatched_files(first_files, second_files);
  drop_unmatched_files(second_files, first_files);
  hash_contents(first_files);
  hash_contents(second_files);

  std::unordered_map<std::size_t, const Path*> path_by_hash;
  for (const auto& [path, index, hash] : first_files) path_by_hash.emplace(hash, path);
  std::vector<Problem> warnings;
  for (const auto& [path, index, hash] : second_files) {
    const auto match = path_by_hash.find(hash);
    if (match == path_by_hash.end()) continue;
    const std::string cause =
        *match->second == *path
            ? "is in two splits"
            : fmt::format("is identical to {} in another split", match->second->string());
    warnings.push_back({*path, cause + "; this data leakage inflates the metrics"});
  }
  return warnings;
}

}  // namespace falconet
