#include "falconet/data/formats/masks/mask_files.h"

#include <algorithm>
#include <span>

namespace falconet {
namespace {

using Affixes = std::span<const std::string_view>;
constexpr auto kMaskAffixes = std::to_array<std::string_view>(
    {"mask", "masks", "seg", "segmentation", "label", "labels", "gt"});
// Not "rgb": NAME_RGB with NAME_mask is a scene of Jacquard, whose labels are its grasps.
constexpr auto kImageAffixes = std::to_array<std::string_view>({"image", "img", "raw", "sat"});

bool is_name_separator(char character) { return std::string_view("_-. ").contains(character); }

/// Removes one of `affixes` and its separator from the end of `stem`, or else from its start.
std::string strip_affix(const std::string& stem, Affixes affixes) {
  const std::string lowercase = to_lower(stem);
  for (const std::string_view affix : affixes) {
    if (stem.size() < affix.size() + 2) continue;
    const std::size_t length = stem.size() - affix.size() - 1;
    if (lowercase.ends_with(affix) && is_name_separator(stem[length]))
      return stem.substr(0, length);
  }
  for (const std::string_view affix : affixes) {
    if (stem.size() <= affix.size() + 1 || !lowercase.starts_with(affix)) continue;
    const char next = stem[affix.size()];
    if (is_name_separator(next)) return stem.substr(affix.size() + 1);
    if (next >= '0' && next <= '9') return stem.substr(affix.size());
  }
  return stem;
}

/// NAME for NAME_12, and otherwise an empty string.
std::string strip_instance_number(const std::string& stem) {
  const std::size_t end = stem.find_last_not_of("0123456789");
  const bool is_numbered =
      end != stem.npos && end + 1 < stem.size() && is_name_separator(stem[end]);
  return is_numbered ? stem.substr(0, end) : "";
}

enum class MaskFileKind { image, mask, class_mask, visualization };

MaskFileKind classify_image_file(const Source& source, const Path& file) {
  // These directories hold masks only if the file is lossless, and may otherwise hold the images.
  static const std::set<std::string_view> kLabelDirectories{
      "annotations", "ground_truth", "groundtruth", "gt", "label", "labels", "segmentation"};
  const bool is_lossless = has_extension(file, {".png", ".tif", ".tiff", ".bmp"});
  bool is_mask = false;
  for (const Path& component : source.get_relative_path(file).parent_path()) {
    const std::string name = to_lower(component.native());
    if (name.ends_with("visualization")) return MaskFileKind::visualization;
    if (name.starts_with("segmentationclass")) return MaskFileKind::class_mask;
    is_mask = (is_mask && !name.ends_with("images")) || name.starts_with("segmentationobject") ||
              (is_lossless && kLabelDirectories.contains(name));
  }
  const std::string stem = file.stem();
  const std::string base_name = strip_affix(stem, kMaskAffixes);
  const bool has_mask_name = stem == "mask" || (base_name != stem && stem.starts_with(base_name)) ||
                             strip_instance_number(stem).ends_with(kMaskSuffix);
  is_mask |= source.is_in_mask_directory(file) || (is_lossless && has_mask_name);
  return is_mask ? MaskFileKind::mask : MaskFileKind::image;
}

class MaskMatcher {
 public:
  struct Match {
    Path image;
    bool is_per_instance = false;
  };

  MaskMatcher(const Source& source, const std::vector<Path>& images)
      : source_(&source), finder_(source, images) {
    for (const Path& image : images) {
      const std::string stem = image.stem();
      stems_.insert(stem);
      stems_by_base_name_[strip_affix(stem, kImageAffixes)].insert(stem);
      const auto [entry, is_first] = only_images_.emplace(get_sample_directory(image), image);
      if (!is_first) entry->second.clear();
    }
  }

  /// Throws if several images match.
  std::optional<Match> find_image(const Path& mask) const {
    const std::optional<Path> by_stem = find_by_name(mask, mask.stem());
    const Path directory = get_sample_directory(mask);
    if (by_stem && get_sample_directory(*by_stem).filename() == directory.filename()) {
      return Match{*by_stem};
    }
    // A directory takes precedence, because masks/NAME/1.png is not the mask of images/1.png.
    if (const auto entry = only_images_.find(directory);
        entry != only_images_.end() && !entry->second.empty() && !directory.empty()) {
      return Match{entry->second, mask.stem() != "mask"};
    }
    if (const auto image = find_by_name(mask, directory.filename())) return Match{*image, true};
    if (by_stem) return Match{*by_stem};
    const std::string unnumbered = strip_instance_number(strip_affix(mask.stem(), kMaskAffixes));
    if (const auto image = find_by_name(mask, unnumbered)) return Match{*image, true};
    return std::nullopt;
  }

 private:
  /// The relative directory of `file`, without a last component such as `images` or `masks`.
  Path get_sample_directory(const Path& file) const {
    static const std::set<std::string_view> kNames{"image", "images", "mask", "masks", "instances"};
    const Path directory = source_->get_relative_path(file).parent_path();
    return kNames.contains(to_lower(directory.filename().native())) ? directory.parent_path()
                                                                    : directory;
  }

  /// Applies the common pairing rule to `name` without its mask affix, with any image affix.
  std::optional<Path> find_by_name(const Path& mask, const std::string& name) const {
    const auto locate_stem = [&](const std::string& stem) {
      return finder_.locate(mask.parent_path() / (stem + ".mask"));
    };
    const std::string base_name = strip_affix(name, kMaskAffixes);
    for (const std::string& stem : {name, base_name}) {
      if (stem.empty() || (!stems_.contains(stem) && !has_image_extension(stem))) continue;
      if (auto image = locate_stem(stem)) return image;
    }
    const auto entry = stems_by_base_name_.find(base_name);
    if (entry == stems_by_base_name_.end() || entry->second.size() != 1) return std::nullopt;
    return locate_stem(*entry->second.begin());
  }

  const Source* source_;
  ImageFinder finder_;
  std::set<std::string> stems_;
  std::unordered_map<std::string, std::set<std::string>> stems_by_base_name_;
  std::map<Path, Path> only_images_;  ///< By sample directory; empty if that has several images.
};

}  // namespace

MaskLayout find_mask_layout(const Source& source) {
  MaskLayout layout;
  std::vector<std::pair<Path, MaskFileKind>> masks;
  for (const Path& file : source.images) {
    const MaskFileKind kind = classify_image_file(source, file);
    if (kind == MaskFileKind::image) {
      layout.images.push_back(file);
    } else if (kind != MaskFileKind::visualization) {
      masks.emplace_back(file, kind);
    }
  }
  if (masks.empty()) return {};

  const MaskMatcher matcher(source, layout.images);
  std::vector<std::pair<Path, Path>> instance_files;
  for (const auto& [mask, kind] : masks) {
    try {
      const std::optional<MaskMatcher::Match> match = matcher.find_image(mask);
      if (!match) fail("has no matching image");
      if (match->is_per_instance && kind == MaskFileKind::mask) {
        instance_files.emplace_back(match->image, mask);
      } else if (ImageMaskFiles& files = layout.files_by_image[match->image];
                 kind == MaskFileKind::mask) {
        files.masks.push_back(mask);
      } else if (!files.class_mask) {
        files.class_mask = mask;
      }
    } catch (const Error& error) {
      layout.warnings.push_back({mask, get_error_cause(error, mask) + "; skipped"});
    }
  }
  // If most images have a mask of their own name, the other files are masks of missing images, or
  // the further masks NAME_mask_1, NAME_mask_2, ... of an image.
  layout.has_file_per_instance = instance_files.size() > layout.files_by_image.size();
  for (const auto& [image, mask] : instance_files) {
    if (layout.has_file_per_instance ||
        mask.stem().native().starts_with(image.stem().native() + std::string(kMaskSuffix))) {
      layout.files_by_image[image].masks.push_back(mask);
    } else {
      layout.warnings.push_back({mask, "has no matching image; skipped"});
    }
  }
  return layout;
}

}  // namespace falconet
