#include "falconet/data/formats/formats.h"

#include <algorithm>
#include <ranges>

#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/formats/signatures.h"

namespace falconet {
namespace {

constexpr auto kFormats = std::to_array<Format>({
    {"coco", read_coco},
    {"voc", read_voc},
    {"yolo", read_yolo},
    {"labelme", read_labelme},
    {"via", read_via},
    {"cvat", read_cvat},
    {"label-studio", read_label_studio},
    {"tensorflow-csv", read_tensorflow_csv},
    {"dota", read_dota},
    {"masks", read_mask_directory},
    {"cornell", read_cornell},
    {"jacquard", read_jacquard},
});

using FilesByFormat = std::map<std::string_view, Path>;

/// How well a reader's result suits a task, from worst to best.
enum class FormatMatch { none, no_annotations, other_task, missing_images, complete };

FormatMatch rate_match(const SplitData& data, Task task) {
  FormatMatch best = FormatMatch::none;
  for (const auto& [split, dataset] : data) {
    FormatMatch match = FormatMatch::no_annotations;
    if (dataset.has(task)) {
      const bool has_images = std::ranges::any_of(dataset.images, is_file, &ImageRecord::path);
      match = has_images ? FormatMatch::complete : FormatMatch::missing_images;
    } else if (!dataset.get_task_names().empty()) {
      match = FormatMatch::other_task;
    }
    best = std::max(best, match);
  }
  return best;
}

/// The number of distinct image files that exist and have an instance.
std::size_t count_annotated_images(const SplitData& data) {
  std::set<std::string_view> paths;
  for (const auto& [split, dataset] : data) {
    for (const ImageRecord& image : dataset.images) {
      if (image.instance_count() > 0 && is_file(image.path)) paths.insert(image.path.native());
    }
  }
  return paths.size();
}

/// The result of one reader.
struct FormatCandidate {
  std::string_view format_name;
  SplitData data;
  FormatMatch match = FormatMatch::none;

  bool is_better_than(const FormatCandidate& other) const {
    if (match != other.match) return match > other.match;
    return count_annotated_images(data) > count_annotated_images(other.data);
  }
};

FormatCandidate read_candidate(const Source& source, const Format& format) {
  SplitData data = format.read(source);
  for (auto& [split, dataset] : data) dataset.format = format.name;
  const FormatMatch match = rate_match(data, source.task);
  return {format.name, std::move(data), match};
}

bool has_reader(std::string_view format_name) {
  return std::ranges::contains(kFormats, format_name, &Format::name);
}

std::string describe_unsupported_format(std::string_view format_name) {
  return fmt::format("is in the {} format, which is not supported", format_name);
}

[[noreturn]] void throw_no_format_found(const Source& source, const FilesByFormat& detected) {
  for (const auto& [format_name, file] : detected) {
    require(has_reader(format_name), "{}: {}; export the labels as COCO or YOLO", file.string(),
            describe_unsupported_format(format_name));
  }
  if (!source.warnings.empty()) {
    const auto& [file, message] = source.warnings.front();
    fail("{}: found no annotations ({}: {})", source.path.string(), file.string(), message);
  }
  require(!source.images.empty() || source.files.empty() || !is_directory_path(source.path),
          "{}: found no JPEG, PNG, TIFF, WebP or BMP images; pass a directory that contains both "
          "the images and their annotations",
          source.path.string());
  std::string cause;
  if (const auto files = source.filter_files({".json", ".jsonl", ".xml", ".csv"}); !files.empty()) {
    const bool is_empty = trim(read_file_prefix(files[0], 64)).empty();
    cause = fmt::format(" ({} is {})", files[0].string(), is_empty ? "empty" : "not recognized");
  }
  fail(
      "{}: found no annotations{}; expected COCO, LabelMe, VIA or Label Studio JSON, Pascal VOC or "
      "CVAT XML, TensorFlow CSV, YOLO or DOTA text, mask images, Cornell cpos.txt or Jacquard "
      "grasps.txt",
      source.path.string(), cause);
}

/// A mask image that is not part of the format `format_name`, from an evenly spaced sample.
std::optional<Path> find_unused_mask(const Source& source, std::string_view format_name) {
  if (format_name == "masks" || format_name == "jacquard") return std::nullopt;
  const std::size_t stride = (source.images.size() / 1000) | 1;  // Odd: masks may alternate.
  for (std::size_t i = 0; i < source.images.size(); i += stride) {
    const Path& image = source.images[i];
    if (format_name == "voc" && image.native().contains("Segmentation")) continue;
    if (source.looks_like_mask(image)) return image;
  }
  return std::nullopt;
}

/// Warns about each of `detected` that `selected` was not read from.
void warn_unused_formats(const Source& source, FilesByFormat detected, FormatCandidate& selected) {
  detected.erase(selected.format_name);
  if (const auto mask = find_unused_mask(source, selected.format_name)) detected["masks"] = *mask;
  for (const auto& [format_name, file] : detected) {
    add_warning(selected.data, file,
                has_reader(format_name)
                    ? fmt::format("has {0} labels, which are ignored in favor of the {1} labels; "
                                  "pass --format {0} or --format {1} to choose",
                                  format_name, selected.format_name)
                    : describe_unsupported_format(format_name) + "; ignored");
  }
}

SplitData read_detected_format(const Source& source) {
  FilesByFormat detected = detect_formats(source);
  const bool is_single_file = source.files.size() == 1 && source.files[0] == source.path;
  const bool has_unsupported_format = !std::ranges::all_of(detected | std::views::keys, has_reader);
  if (is_single_file && has_unsupported_format) throw_no_format_found(source, detected);
  FormatCandidate best;
  // The formats whose files were detected are read first, and all of them are compared.
  std::vector<Format> formats(std::from_range, kFormats);
  std::ranges::stable_partition(
      formats, [&](const Format& format) { return detected.contains(format.name); });
  for (const Format& format : formats) {
    const bool is_settled =
        best.match == FormatMatch::complete || (is_single_file && best.match != FormatMatch::none);
    if (is_settled && !detected.contains(format.name)) break;
    try {
      FormatCandidate candidate = read_candidate(source, format);
      if (candidate.match <= FormatMatch::no_annotations) detected.erase(format.name);
      if (candidate.is_better_than(best)) best = std::move(candidate);
    } catch (const Error&) {
      // The error is superseded by the message about an unused or unsupported format.
      const bool is_other_format = !detected.contains(format.name) && has_unsupported_format;
      if (!is_settled && !is_other_format) throw;
    }
  }
  if (best.data.empty()) throw_no_format_found(source, detected);
  warn_unused_formats(source, std::move(detected), best);
  return std::move(best.data);
}

SplitData read_named_format(const Source& source, std::string_view format_name) {
  const auto* format = std::ranges::find(kFormats, format_name, &Format::name);
  SplitData data = format != kFormats.end() ? read_candidate(source, *format).data : SplitData{};
  if (data.empty()) {
    fail("{}: has no annotations in the format {}; the detected format is {}", source.path.string(),
         format_name, read_detected_format(source).begin()->second.format);
  }
  return data;
}

}  // namespace

std::span<const Format> get_formats() { return kFormats; }

SplitData read_any_format(const Source& source, std::string_view format_name) {
  SplitData best =
      format_name == "auto" ? read_detected_format(source) : read_named_format(source, format_name);
  for (const auto& [file, message] : source.warnings) add_warning(best, file, message);
  const auto unsupported = std::ranges::find_if(source.files, has_unsupported_image_extension);
  if (unsupported != source.files.end()) {
    add_warning(best, *unsupported,
                fmt::format("cannot be read, since its image format is not supported; convert it "
                            "to JPEG or PNG ({} image(s) in total)",
                            std::ranges::count_if(source.files, has_unsupported_image_extension)));
  }
  return best;
}

}  // namespace falconet
