#include "falconet/train/inference/find_images.h"

#include <functional>
#include <map>

#include "falconet/core/base/settings.h"
#include "falconet/data/io/input.h"
#include "falconet/data/io/sidecars.h"
#include "falconet/data/predictions/handler.h"
#include "falconet/data/rgbd/scene.h"

namespace falconet {
namespace {

/// An unreadable file gets a record with only its path, so that predict_files() reports and skips
/// it.
ImageRecord make_record_or_placeholder(const Path& path, const std::optional<Path>& depth_path) {
  try {
    return make_image_record(path, depth_path);
  } catch (const Error&) {
    return {.path = path};
  }
}

/// Adds the files that it omits to the counts of `found`, and unreadable directories to its
/// problems.
std::vector<Path> list_input_images(const Path& directory, Task task,
                                    const std::optional<Path>& depth_path, InputImages& found) {
  DirectoryListing listing = scan_directory(directory);
  for (const auto& [path, cause] : listing.unreadable_directories) {
    found.problems.push_back({path, fmt::format("cannot read the directory: {}; skipped", cause)});
  }
  std::vector<Path> files = std::move(listing.files);
  found.other_file_count += static_cast<Index>(std::erase_if(files, std::not_fn(may_be_image)));
  found.visualization_count += static_cast<Index>(std::erase_if(files, is_generated_image));
  if (get_prediction_handler(task).has_sidecars()) {
    found.sidecar_count += static_cast<Index>(remove_sidecars(files));
  }
  found.sidecar_count += static_cast<Index>(std::erase_if(files, [&](const Path& file) {
    std::error_code ignored;
    return depth_path && std::filesystem::equivalent(file, *depth_path, ignored);
  }));
  if (files.empty() && !listing.unreadable_directories.empty()) {
    fail("{}: {}", found.problems.back().file.string(), found.problems.back().message);
  }
  require(!files.empty(), "{}: the directory has no images", directory.string());
  return files;
}

}  // namespace

InputImages find_images(const std::vector<Path>& inputs, Task task,
                        const std::optional<Path>& depth_path) {
  InputImages found;
  std::vector<ImageRecord>& records = found.records;
  std::map<std::string, int> name_counts;
  for (const Path& input : inputs) {
    require(is_directory_path(input) || is_file(input), "{}: no such file or directory",
            input.string());
    for (const Path& path : is_directory_path(input)
                                ? list_input_images(input, task, depth_path, found)
                                : std::vector{input}) {
      const Path name = path == input ? path.filename() : path.lexically_relative(input);
      records.push_back(make_record_or_placeholder(path, depth_path));
      records.back().file_name = name.string();
      ++name_counts[name.string()];
    }
  }
  require_setting(!depth_path || records.size() == 1,
                  "--depth requires exactly one image, but there are {}", records.size());
  // Files with the same name in different input directories are identified by their full paths.
  for (ImageRecord& record : records) {
    if (name_counts[record.file_name] > 1) {
      record.file_name = record.path.lexically_normal().string();
    }
  }
  return found;
}

}  // namespace falconet
