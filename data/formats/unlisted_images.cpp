#include "falconet/data/formats/unlisted_images.h"

#include <algorithm>

#include "falconet/data/formats/labeled_image.h"

namespace falconet {
namespace {

std::vector<Path> list_adjacent_images(const SplitData& data) {
  std::set<Path> directories;
  for (const auto& [split, dataset] : data) {
    if (dataset.has_depth()) continue;  // Depth maps are image files too.
    for (const ImageRecord& image : dataset.images) directories.insert(image.path.parent_path());
  }
  std::vector<Path> images;
  for (const Path& directory : directories) {
    std::error_code error;  // The images of an unreadable directory are reported as missing.
    for (const Path& file :
         std::filesystem::directory_iterator(directory.empty() ? "." : directory, error)) {
      const bool is_hidden = file.filename().native().starts_with('.');
      if (has_image_extension(file) && !is_hidden && !is_generated_image(file)) {
        images.push_back(file);
      }
    }
  }
  std::ranges::sort(images);
  return images;
}

}  // namespace

void warn_unlisted_images(SplitData& data, const Source& source) {
  const bool is_directory = is_directory_path(source.path);
  // The file of one split is expected to omit the images of the others.
  if (!is_directory && parse_split_name(source.path.stem().native()) != Split::none) return;
  std::vector<Path> images = is_directory ? source.images : list_adjacent_images(data);
  std::erase_if(images, [&](const Path& image) { return source.looks_like_mask(image); });
  warn_unlabeled_images(data, images);
}

}  // namespace falconet
