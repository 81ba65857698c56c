#include "falconet/data/formats/grasp/grasp_directory.h"

#include <unordered_set>

#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/io/limits.h"
#include "falconet/data/io/sidecars.h"

namespace falconet {
namespace {

/// `label_file` with `suffix` in place of format.label_suffix.
Path replace_label_suffix(const Path& label_file, const GraspFormat& format,
                          std::string_view suffix) {
  std::string stem = strip_extension(label_file);
  stem.replace(stem.size() - format.label_suffix.size(), stem.npos, suffix);
  return stem + ".label";
}

void read_grasps(LabeledImage& image, const GraspFormat& format) {
  GraspFile file = format.parse(read_text_input(image.label_file));
  if (const std::size_t invalid_count = file.invalid_lines.size(); invalid_count > 0) {
    image.add_warning(fmt::format("dropped {} of {} grasps, the first at line {}: expected {}",
                                  invalid_count, invalid_count + file.grasps.size(),
                                  file.invalid_lines.front(), format.syntax));
  } else if (file.grasps.empty()) {
    image.add_warning("has no grasps; the image is background in training and is not evaluated");
  }
  image.record.grasps = std::move(file.grasps);
  image.record.depth_path = find_depth_sidecar(image.record.path);
  image.record.cloud_path = find_cloud_sidecar(image.record.path);
}

}  // namespace

SplitData read_grasp_directory(const Source& source, const GraspFormat& format) {
  const auto select_files = [](std::vector<Path> files, std::string_view stem_suffix) {
    std::erase_if(files, [&](const Path& file) {
      return !split_file_name(file.native()).stem.ends_with(stem_suffix);
    });
    return files;
  };
  std::vector<LabeledImage> images =
      make_labeled_images(select_files(source.filter_files({".txt"}), format.label_suffix));
  if (images.empty()) return {};
  const std::vector<Path> image_files = select_files(source.images, format.image_suffix);
  const ImageFinder image_finder(source, image_files);
  const ImageFinder depth_finder(
      source, select_files(source.filter_files({".png", ".tif", ".tiff"}), format.depth_suffix));
  read_in_parallel(images, [&](Index i) {
    ImageRecord& record = images[i].record;
    Path name = replace_label_suffix(images[i].label_file, format, format.image_suffix);
    const std::optional<Path> path = image_finder.locate(name);
    record.path = path.value_or(name.replace_extension(".png"));
    read_grasps(images[i], format);
    if (record.depth_path) return;
    record.depth_path =
        depth_finder.find(replace_label_suffix(images[i].label_file, format, format.depth_suffix));
  });

  std::unordered_set<std::string> paired_images;
  for (const LabeledImage& image : images) paired_images.insert(image.record.path);
  SplitData data = build_splits(source, std::move(images), {make_grasp_category()});
  for (const Path& path : image_files) {
    // Without an image suffix, `image_files` includes the depth maps.
    const bool is_depth = format.image_suffix.empty() && path.stem().native().contains("depth");
    if (paired_images.contains(path) || is_depth) continue;
    add_warning(data, path, fmt::format("has no {}.txt label file; skipped", format.label_suffix));
  }
  return data;
}

std::optional<std::vector<double>> parse_coordinates(const TextLine& line, std::size_t count) {
  std::vector<double> values;
  for (const std::string_view token : split_words(line.text)) {
    values.push_back(parse_number_or_nan(token));
    if (!(std::abs(values.back()) <= kMaxCoordinate)) return std::nullopt;
  }
  if (values.size() != count) return std::nullopt;
  return values;
}

}  // namespace falconet
