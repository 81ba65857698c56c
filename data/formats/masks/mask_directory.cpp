// Datasets whose annotations are mask images. mask_files.h lists the layouts, and MaskMode the
// meanings of a pixel value.
#include <algorithm>
#include <ranges>

#include "falconet/data/formats/annotations.h"
#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/image_sets.h"
#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/formats/masks/mask_classes.h"
#include "falconet/data/formats/masks/mask_files.h"
#include "falconet/data/formats/masks/mask_mode_inference.h"
#include "falconet/data/io/limits.h"
#include "falconet/data/masks/components.h"

namespace falconet {
namespace {

constexpr std::string_view kDefaultMaskClass = "object";

/// The decoded mask files of one image.
struct ImageMasks {
  const ImageMaskFiles* files = nullptr;
  std::vector<MaskImage> masks;
  std::optional<MaskImage> class_mask;
  const MaskClasses* classes = nullptr;
};

/// How the masks of a dataset become instances.
struct MaskInterpretation {
  MaskMode mode = MaskMode::instance;
  bool keeps_components_together = false;  ///< True if each file is one instance.
  bool has_class_directories = false;      ///< True for masks/CLASS/NAME.
};

/// The class list of each directory that has one, and an empty list under the empty path.
std::map<Path, MaskClasses> read_class_lists(const Source& source) {
  std::map<Path, MaskClasses> lists{{Path(), {}}};
  for (const Path& file : source.filter_files({".txt"})) {
    if (file.filename() != "labelmap.txt" && file.filename() != "class_names.txt") continue;
    const std::string text = read_input(file);
    lists[file.parent_path()] =
        with_error_context(file.string(), [&] { return parse_mask_classes(text); });
  }
  return lists;
}

const MaskClasses& find_nearest_class_list(const std::map<Path, MaskClasses>& lists, Path path) {
  while (path.has_relative_path() && !lists.contains(path)) path = path.parent_path();
  return lists.at(lists.contains(path) ? path : Path());
}

MaskImage read_mask_file(const Path& file, LabeledImage& image) {
  image.label_file = file;  // An error is reported under this name.
  MaskImage mask = decode_mask_image(read_input(file));
  const ImageSize size = image.record.size;
  require(mask.size == size, "the mask is {} x {}, but its image is {} x {}", mask.size.width,
          mask.size.height, size.width, size.height);
  return mask;
}

/// Assigns the splits of ROOT/ImageSets/Segmentation to the masks in ROOT/SegmentationObject or
/// ROOT/SegmentationClass.
void apply_image_sets(const Source& source, std::vector<LabeledImage>& images) {
  std::map<Path, std::vector<LabeledImage*>> images_by_root;
  for (LabeledImage& image : images) {
    const Path directory = image.label_file.parent_path();
    if (!to_lower(directory.filename().native()).starts_with("segmentation")) continue;
    images_by_root[directory.parent_path()].push_back(&image);
  }
  for (const auto& [root, root_images] : images_by_root) {
    std::set<std::string> names;
    for (const LabeledImage* image : root_images) names.insert(image->label_file.stem());
    const SplitLists lists = read_image_sets(root / "ImageSets/Segmentation", names);
    if (lists.names.empty()) continue;
    for (LabeledImage* image : root_images) {
      image->splits = lists.find_splits(image->label_file.stem(),
                                        source.get_directory_split(image->label_file));
    }
  }
}

/// The listed name of a value, or else the value itself. Warns if there is a list that lacks it.
std::string get_mask_class(const MaskRegion& region, const MaskClasses& classes,
                           LabeledImage& image) {
  if (std::optional<std::string> name = classes.find_name(region)) return *name;
  if (classes.names.empty()) return format_mask_value(region);
  if (region.id == 255) return "void";
  image.add_warning(fmt::format("the value {} is not in the class list, so it is its own name",
                                format_mask_value(region)));
  return format_mask_value(region);
}

void add_mask_instance(LabeledImage& image, std::string_view class_name, Rle mask) {
  require(std::ssize(image.class_names) < kMaxInstancesPerImage,
          "the mask has more than the limit of {} objects per image", kMaxInstancesPerImage);
  if (area(mask) > 0) image.add_annotation(class_name, from_mask(std::move(mask)));
}

void add_components(LabeledImage& image, std::string_view class_name, const Rle& mask) {
  for (Rle& component : split_components(mask)) {
    add_mask_instance(image, class_name, std::move(component));
  }
}

void add_semantic_mask(LabeledImage& image, const MaskImage& mask, const MaskClasses& classes) {
  for (const MaskRegion& region : mask.regions) {
    const std::string class_name = get_mask_class(region, classes, image);
    if (!is_background_class(class_name)) add_components(image, class_name, region.mask);
  }
}

/// Each instance takes the class that covers most of it.
void add_classified_instances(LabeledImage& image, const MaskImage& instances,
                              const MaskImage& class_mask, const MaskClasses& classes) {
  for (const MaskRegion& instance : instances.regions) {
    const auto get_overlap = [&](const MaskRegion& region) {
      return intersection_area(region.mask, instance.mask);
    };
    const auto best = std::ranges::max_element(class_mask.regions, {}, get_overlap);
    if (best == class_mask.regions.end() || get_overlap(*best) == 0) {
      image.add_warning(fmt::format("the instance {} is background in the class mask; dropped",
                                    format_mask_value(instance)));
    } else if (const std::string name = get_mask_class(*best, classes, image);
               !is_background_class(name)) {
      add_mask_instance(image, name, instance.mask);
    }
  }
}

Rle merge_regions(const MaskImage& mask) {
  std::vector<PixelSpan> spans;
  const Index height = mask.size.height;
  for (const MaskRegion& region : mask.regions) {
    for_each_column_run(region.mask, [&](int x, int y1, int y2) {
      spans.push_back({x * height + y1, x * height + y2});
    });
  }
  return rle_from_spans(mask.size, std::move(spans));
}

void add_mask_file(LabeledImage& image, const MaskImage& mask, const MaskClasses& classes,
                   const MaskInterpretation& interpretation) {
  const MaskMode mode = interpretation.mode;
  if (mode == MaskMode::semantic) return add_semantic_mask(image, mask, classes);
  std::string class_name(kDefaultMaskClass);
  if (classes.names.size() == 2) class_name = classes.names.back();
  if (interpretation.has_class_directories) class_name = image.label_file.parent_path().filename();
  if (mode == MaskMode::instance) {
    for (const MaskRegion& region : mask.regions) add_mask_instance(image, class_name, region.mask);
    return;
  }
  if (mask.regions.empty()) return;
  const Rle foreground =
      mode == MaskMode::inverted ? invert_mask(merge_regions(mask)) : merge_regions(mask);
  if (mode == MaskMode::binary && mask.white_border_fraction == 1) {
    image.add_warning("white covers the whole border, and is read as an object (data.mask_mode)");
  }
  if (interpretation.keeps_components_together) {
    add_mask_instance(image, class_name, foreground);
  } else {
    add_components(image, class_name, foreground);
  }
}

void add_mask_annotations(LabeledImage& image, const ImageMasks& decoded,
                          const MaskInterpretation& interpretation) {
  if (decoded.masks.empty()) return add_semantic_mask(image, *decoded.class_mask, *decoded.classes);
  for (const auto [file, mask] : std::views::zip(decoded.files->masks, decoded.masks)) {
    image.label_file = file;
    const Path& first_file = decoded.files->masks.front();
    if (file.parent_path() != first_file.parent_path() && !interpretation.has_class_directories) {
      image.add_warning(fmt::format("is a second mask beside {}; ignored", first_file.string()));
    } else if (decoded.class_mask) {
      add_classified_instances(image, mask, *decoded.class_mask, *decoded.classes);
    } else {
      add_mask_file(image, mask, *decoded.classes, interpretation);
    }
  }
}

/// True if an image has masks in several subdirectories of one mask directory.
bool has_class_directories(const MaskLayout& layout) {
  return std::ranges::any_of(layout.files_by_image, [](const auto& entry) {
    const std::vector<Path>& masks = entry.second.masks;
    if (masks.empty()) return false;
    const Path first = masks.front().parent_path();
    const Path last = masks.back().parent_path();
    return first != last && first.parent_path() == last.parent_path() &&
           to_lower(first.parent_path().filename().native()).ends_with("masks");
  });
}

InferredMaskMode select_mask_mode(const Source& source, const std::vector<LabeledImage>& images,
                                  const std::vector<ImageMasks>& decoded_images) {
  if (source.mask_mode != MaskMode::automatic) return {source.mask_mode};
  std::vector<const MaskImage*> masks;
  bool has_class_list = false;
  for (const auto [image, decoded] : std::views::zip(images, decoded_images)) {
    const std::string directory = to_lower(image.label_file.parent_path().filename().native());
    if (directory.starts_with("segmentationobject")) return {MaskMode::instance};
    if (image.skipped || decoded.class_mask) continue;
    for (const MaskImage& mask : decoded.masks) masks.push_back(&mask);
    has_class_list |= !decoded.classes->names.empty();
  }
  return infer_mask_mode(masks, has_class_list);
}

/// The listed classes, in the order of their lists.
std::vector<Category> make_mask_categories(const std::map<Path, MaskClasses>& lists) {
  std::vector<Category> categories;
  std::set<std::string> known_names;
  for (const auto& [directory, classes] : lists) {
    for (const std::string& name : classes.names) {
      if (is_background_class(name) || !known_names.insert(name).second) continue;
      categories.push_back({std::ssize(categories) + 1, name});
    }
  }
  return categories;
}

}  // namespace

SplitData read_mask_directory(const Source& source) {
  const MaskLayout layout = find_mask_layout(source);
  if (layout.files_by_image.empty()) return {};
  const std::map<Path, MaskClasses> class_lists = read_class_lists(source);

  // 1. Decode all masks, because their meaning is inferred from the whole dataset.
  std::vector<LabeledImage> images;
  std::vector<ImageMasks> decoded;
  for (const auto& [path, files] : layout.files_by_image) {
    const Path& label_file = files.masks.empty() ? *files.class_mask : files.masks.front();
    images.push_back({.label_file = label_file, .record = {.path = path}});
    decoded.push_back(
        {.files = &files, .classes = &find_nearest_class_list(class_lists, label_file)});
  }
  apply_image_sets(source, images);
  read_in_parallel(images, [&](Index i) {
    LabeledImage& image = images[i];
    image.record.size = read_image_size(image.record.path);
    const ImageMaskFiles& files = *decoded[i].files;
    if (files.class_mask) decoded[i].class_mask = read_mask_file(*files.class_mask, image);
    for (const Path& file : files.masks) decoded[i].masks.push_back(read_mask_file(file, image));
  });

  // 2. Convert them to instances.
  const auto [mode, warning] = select_mask_mode(source, images, decoded);
  const MaskInterpretation interpretation{
      .mode = mode,
      .keeps_components_together =
          layout.has_file_per_instance && source.mask_mode != MaskMode::binary,
      .has_class_directories = has_class_directories(layout)};
  read_in_parallel(images,
                   [&](Index i) { add_mask_annotations(images[i], decoded[i], interpretation); });

  const bool uses_class_lists =
      mode == MaskMode::semantic || std::ranges::any_of(decoded, [](const ImageMasks& masks) {
        return masks.class_mask.has_value();
      });
  SplitData data =
      build_splits(source, std::move(images),
                   uses_class_lists ? make_mask_categories(class_lists) : std::vector<Category>{});
  for (const auto& [file, message] : layout.warnings) add_warning(data, file, message);
  warn_unlabeled_images(data, layout.images);
  if (!warning.empty()) add_warning(data, source.path, warning);
  return data;
}

}  // namespace falconet
