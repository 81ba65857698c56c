#include "falconet/train/checkpoint/split_manifest.h"

#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/io/input.h"

namespace falconet {
namespace {

using Json = nlohmann::ordered_json;

class Checksum {
 public:
  std::string text() const { return fmt::format("{:016x}", hash_); }

  /// Rounds to multiples of 1/1024, because a computed angle's last bits vary between machines.
  void add(std::initializer_list<double> numbers) {
    for (const double number : numbers) add_word(std::llround(1024 * number));
  }

  template <class T>
  void add_bytes(const T& items) {
    const auto bytes = std::as_bytes(std::span(items));
    for (size_t first = 0; first < bytes.size(); first += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[first], std::min<size_t>(8, bytes.size() - first));
      add_word(word);
    }
    add_word(bytes.size());
  }

  /// Hashes only the file size and the first megabyte, so that large files do not delay a run.
  void add_file(const Path& path) {
    add_bytes(read_file_prefix(path, 1 << 20));
    add_word(get_file_size(path));
  }

 private:
  void add_word(std::uint64_t word) { hash_ = Random(hash_ ^ word).next_uint64(); }

  std::uint64_t hash_ = 0;
};

void add_annotation(Checksum& checksum, const Annotation& annotation) {
  const auto [x1, y1, x2, y2] = annotation.box;
  checksum.add(
      {1.0 * annotation.label, x1, y1, x2, y2, 1.0 * annotation.crowd, 1.0 * annotation.difficult});
  for (const Keypoint& keypoint : annotation.pose)
    checksum.add({keypoint.at.x, keypoint.at.y, static_cast<double>(keypoint.visibility)});
  if (!annotation.segmentation) return;
  if (const Rle* mask = std::get_if<Rle>(&*annotation.segmentation))
    return checksum.add_bytes(mask->runs);
  for (const Polygon& polygon : std::get<std::vector<Polygon>>(*annotation.segmentation)) {
    for (const auto [x, y] : polygon) checksum.add({x, y});
  }
}

std::string compute_image_checksum(const ImageRecord& image) {
  Checksum checksum;
  for (const Annotation& annotation : image.annotations) add_annotation(checksum, annotation);
  for (const auto [x, y, w, h, angle] : image.grasps) checksum.add({x, y, w, h, angle});
  if (image.pixels) {
    checksum.add_bytes(image.pixels->rgb);
  } else {
    checksum.add_file(image.path);
  }
  if (image.depth_path) checksum.add_file(*image.depth_path);
  if (image.cloud_path) checksum.add_file(*image.cloud_path);
  return checksum.text();
}

using FileNames = std::vector<std::string>;

std::string format_manifest(const Json& manifest) {
  return manifest.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// `name` as it is read back from JSON, which replaces invalid UTF-8.
std::string to_stored_name(const std::string& name) {
  if (std::ranges::all_of(name, [](unsigned char c) { return c < 128; })) return name;
  return Json::parse(format_manifest(name)).get<std::string>();
}

std::string get_stored_stem(const Path& path) { return to_stored_name(path.stem()); }

/// The image files that a warning names and that are not in `data`.
FileNames list_skipped_files(const Splits& data) {
  std::set<Path> paths;
  for (const Dataset* split : {&data.train, &data.val}) {
    for (const Problem& problem : split->problems) {
      if (has_image_extension(problem.file) && is_file(problem.file)) paths.insert(problem.file);
    }
  }
  for (const Dataset* split : {&data.train, &data.val}) {
    for (const ImageRecord& image : split->images) paths.erase(image.path);
  }
  FileNames names;
  for (const Path& path : paths) names.push_back(path.filename());
  return names;
}

FileNames compute_image_checksums(const Dataset& split) {
  FileNames checksums(split.images.size());
  parallel_for(std::ssize(checksums),
               [&](Index i) { checksums[i] = compute_image_checksum(split.images[i]); });
  return checksums;
}

struct RecordedSplit {
  FileNames file_names, checksums;
};

struct RecordedData {
  FileNames classes;
  RecordedSplit train, val;
  /// Stems, because a reader's warning has only the path, and a repair may change the extension.
  std::set<std::string> skipped_stems;
  /// False for a run of release 0.1, which did not record the files that it could not read.
  bool lists_skipped_files;

  bool is_skipped(const Path& name) const { return skipped_stems.contains(get_stored_stem(name)); }
};

RecordedData parse_manifest(std::string_view text) try {
  const Json manifest = Json::parse(text);
  const auto parse_split = [&](const char* key) {
    RecordedSplit split{manifest.at(key).get<FileNames>(),
                        manifest.at("checksums").at(key).get<FileNames>()};
    require(split.file_names.size() == split.checksums.size(),
            "the split manifest is corrupt: {} has {} names but {} checksums", key,
            split.file_names.size(), split.checksums.size());
    return split;
  };
  RecordedData recorded{.classes = manifest.at("classes").get<FileNames>(),
                        .train = parse_split("train"),
                        .val = parse_split("val"),
                        .lists_skipped_files = manifest.contains("skipped")};
  for (const char* key : {"skipped", "corrupt"}) {
    for (const std::string& name : manifest.value(key, FileNames()))
      recorded.skipped_stems.insert(get_stored_stem(name));
  }
  return recorded;
} catch (const Json::exception& error) {
  fail("the split manifest is corrupt: {}", error.what());
}

/// Images by stored file name. Those with equal names keep their order.
using ImagesByName = std::multimap<std::string, ImageRecord>;

void move_images(Dataset& split, ImagesByName& images) {
  for (ImageRecord& image : std::exchange(split.images, {})) {
    std::string name = to_stored_name(image.file_name);
    images.emplace(std::move(name), std::move(image));
  }
}

void move_recorded_images(const RecordedSplit& recorded, ImagesByName& images, Dataset& split) {
  for (const std::string& name : recorded.file_names) {
    if (const auto match = images.lower_bound(name); match != images.end() && match->first == name)
      split.images.push_back(std::move(images.extract(match).mapped()));
  }
}

/// Moves the unrecorded images to `split`, where find_manifest_difference() reports them.
void move_new_images(const RecordedData& recorded, ImagesByName& images, Dataset& split) {
  for (auto& [name, image] : std::exchange(images, {})) {
    const bool may_have_been_skipped = !recorded.lists_skipped_files || recorded.is_skipped(name) ||
                                       recorded.is_skipped(image.path);
    if (!may_have_been_skipped) split.images.push_back(std::move(image));
  }
}

bool is_decodable(const ImageRecord& image) try {
  load_image(image);
  return true;
} catch (const Error&) {
  return false;
}

/// `split` must be in the order of restore_split().
std::optional<std::string> find_split_difference(const RecordedData& recorded,
                                                 const RecordedSplit& expected,
                                                 const Dataset& split, const char* split_name) {
  const FileNames checksums = compute_image_checksums(split);
  size_t index = 0;
  for (const auto [name, checksum] : std::views::zip(expected.file_names, expected.checksums)) {
    if (index == split.images.size() || to_stored_name(split.images[index].file_name) != name) {
      if (recorded.is_skipped(name)) continue;
      return fmt::format("{} is no longer among the {} images", name, split_name);
    }
    if (checksums[index] != checksum && !recorded.is_skipped(name) &&
        is_decodable(split.images[index]))
      return fmt::format("the image {} or its labels differ", name);
    ++index;
  }
  if (index == split.images.size()) return std::nullopt;
  return fmt::format("{} is new among the {} images", split.images[index].file_name, split_name);
}

}  // namespace

std::string make_split_manifest(const Splits& data) {
  Json manifest;
  Json checksums;
  for (const Category& category : data.train.categories)
    manifest["classes"].push_back(category.name);
  for (const auto& [key, split] : {std::pair{"train", &data.train}, {"val", &data.val}}) {
    manifest[key] = Json::array();
    for (const ImageRecord& image : split->images) manifest[key].push_back(image.file_name);
    checksums[key] = compute_image_checksums(*split);
  }
  manifest["checksums"] = std::move(checksums);
  manifest["skipped"] = list_skipped_files(data);
  return format_manifest(manifest);
}

std::string add_corrupt_images(std::string_view manifest, std::span<const std::string> file_names) {
  Json updated = Json::parse(manifest);
  auto names = updated.value("corrupt", std::set<std::string>());
  for (const std::string& name : file_names) names.insert(to_stored_name(name));
  updated["corrupt"] = names;
  return format_manifest(updated);
}

Splits restore_split(Splits data, std::string_view manifest) {
  const RecordedData recorded = parse_manifest(manifest);
  ImagesByName images;
  move_images(data.train, images);
  if (data.held_out) move_images(data.val, images);
  move_recorded_images(recorded.train, images, data.train);
  if (data.held_out) move_recorded_images(recorded.val, images, data.val);
  move_new_images(recorded, images, data.train);
  if (data.held_out) return data;

  move_images(data.val, images);
  move_recorded_images(recorded.val, images, data.val);
  move_new_images(recorded, images, data.val);
  return data;
}

std::optional<std::string> find_manifest_difference(std::string_view manifest, const Splits& data) {
  RecordedData recorded = parse_manifest(manifest);
  if (!std::ranges::equal(recorded.classes, data.train.categories, {}, {},
                          [](const Category& category) { return to_stored_name(category.name); }))
    return "the classes differ";
  for (const std::string& name : list_skipped_files(data))
    recorded.skipped_stems.insert(get_stored_stem(name));
  const auto difference = find_split_difference(recorded, recorded.train, data.train, "training");
  return difference ? difference
                    : find_split_difference(recorded, recorded.val, data.val, "validation");
}

}  // namespace falconet
