// Applies the rule of image_index.h to label files, and to the image names in annotation files.
#include <algorithm>
#include <charconv>
#include <ranges>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/formats/directory_names.h"
#include "falconet/data/formats/source.h"

namespace falconet {
namespace {

std::string decode_percent_escapes(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return decoded;
}

/// `name` may be a stem, which is why an unknown extension is part of the stem.
void set_query_name(ImageQuery& query, std::string_view name) {
  const auto [directory, stem, extension] = split_file_name(name);
  const bool is_image_name = has_image_extension(name.substr(directory.size()));
  query.stem = is_image_name ? stem : name.substr(directory.size());
  query.extension = is_image_name ? to_lower(extension) : "";
  query.directory = DirectoryKey(directory);
}

/// The decoded path of a URL. Label Studio's local files are /data/local-files/?d=PATH.
std::string get_url_path(std::string_view url) {
  const std::size_t parameter = url.find("?d=");
  return decode_percent_escapes(parameter == url.npos ? url.substr(0, url.find('?'))
                                                      : url.substr(parameter + 3));
}

/// Matches `name` as a path, then as a URL, then as Label Studio's upload 0a1b2c3d-NAME.jpg.
ImageMatch match_image_name(const ImageIndex& index, ImageQuery query, std::string_view name) {
  set_query_name(query, name);
  ImageMatch match = index.find_match(query);
  const auto is_unknown = [&] { return match.images.empty() && match.excluded == nullptr; };
  if (is_unknown() && name.find_first_of("%?") != name.npos) {
    set_query_name(query, get_url_path(name));
    match = index.find_match(query);
  }
  constexpr std::size_t kHashLength = 8;
  if (is_unknown() && name.contains("upload/") &&
      query.stem.find_first_not_of("0123456789abcdef") == kHashLength &&
      query.stem[kHashLength] == '-') {
    query.stem.erase(0, kHashLength + 1);
    match = index.find_match(query);
  }
  return match;
}

ImageQuery make_origin_query(const Source& source, const Path& file) {
  return {.origin = DirectoryKey(source.get_relative_path(file).parent_path().native()),
          .split = source.get_directory_split(file)};
}

ImageQuery make_annotation_query(const Source& source, const Path& file, Split split) {
  ImageQuery query = make_origin_query(source, file);
  const std::string stem = to_lower(file.stem().native());
  query.origin_subset = stem.substr(stem.rfind('_') + 1);
  if (stem.starts_with("instances_")) query.origin_subset = stem.substr(stem.find('_') + 1);
  if (split != Split::none) query.split = split;
  if (query.split == Split::none) query.split = source.get_name_split(stem);
  return query;
}

/// Matches the names of `images`, which are in the annotation file that `query` describes.
std::vector<ImageMatch> match_image_names(const ImageIndex& index, const ImageQuery& query,
                                          std::span<ImageRecord* const> images) {
  std::vector<ImageMatch> matches(images.size());
  parallel_for(std::ssize(images),
               [&](Index i) { matches[i] = match_image_name(index, query, images[i]->file_name); });
  return matches;
}

Index count_matches(const std::vector<ImageMatch>& matches) {
  return std::ranges::count_if(matches, [](const ImageMatch& match) {
    return !match.images.empty() || match.excluded != nullptr;
  });
}

/// True if any of a sample of the names exists relative to `directory`. Sampling saves a system
/// call per image if none does.
bool has_sampled_image(const Path& directory, const std::vector<ImageRecord>& images) {
  constexpr std::size_t kSampleSize = 64;
  return std::ranges::any_of(
      images | std::views::stride(images.size() / kSampleSize + 1),
      [&](const ImageRecord& image) { return is_file(directory / image.file_name); });
}

/// Sets the path of `image`, if it has none and its name exists relative to `directory`.
void set_existing_path(ImageRecord& image, const Path& directory) {
  if (!image.path.empty() || image.file_name.empty()) return;
  Path path = directory / image.file_name;
  if (is_file(path)) image.path = normalize_path(std::move(path));
}

/// One warning per kind of defect, with its first instance and the count.
class PairingWarnings {
 public:
  enum Kind { tie, resolved_tie, excluded, shared_image };

  void add(Kind kind, const std::string& name, const std::string& message) {
    auto& [first_message, count] = warnings_[kind];
    if (count++ == 0) first_message = fmt::format("{} {}", truncate_text(name, 200), message);
  }

  std::vector<Problem> list_problems(const Path& file) const {
    std::vector<Problem> problems;
    for (const auto& [message, count] : warnings_ | std::views::values) {
      problems.push_back({file, fmt::format("{} ({} name(s) in total)", message, count)});
    }
    return problems;
  }

 private:
  std::map<Kind, std::pair<std::string, Index>> warnings_;
};

/// Resolves a tie if only one of its directories has unique matches of the file's other names.
void resolve_ties(std::span<ImageRecord* const> images, std::vector<ImageMatch>& matches,
                  PairingWarnings& warnings) {
  const auto get_directory = [](const Path* image) {
    return split_file_name(image->native()).directory;
  };
  std::set<std::string_view> used_directories;
  for (const ImageMatch& match : matches) {
    if (match.images.size() == 1) used_directories.insert(get_directory(match.images[0]));
  }
  for (const auto [image, match] : std::views::zip(images, matches)) {
    if (match.images.size() < 2) continue;
    const std::string tie = match.format_tie();
    std::erase_if(match.images, [&](const Path* candidate) {
      return used_directories.size() != 1 || !used_directories.contains(get_directory(candidate));
    });
    if (match.images.size() == 1) {
      warnings.add(PairingWarnings::resolved_tie, image->file_name,
                   fmt::format("{}; using {}, since all unambiguous names are in its directory",
                               tie, match.images[0]->native()));
    } else {
      warnings.add(PairingWarnings::tie, image->file_name, "is ambiguous: it " + tie + "; skipped");
      match = {};
    }
  }
}

/// If different names match one image, only a name with a longer suffix than the others keeps it.
void drop_shared_matches(std::span<ImageRecord* const> images, std::vector<ImageMatch>& matches,
                         PairingWarnings& warnings) {
  struct Claim {
    const std::string* name;
    Index suffix_length;
    bool is_tied = false;
  };
  std::unordered_map<const Path*, Claim> claims;
  for (const auto [image, match] : std::views::zip(images, matches)) {
    if (match.images.empty()) continue;
    const Claim claim{&image->file_name, match.suffix_length};
    Claim& best = claims.try_emplace(match.images[0], claim).first->second;
    if (claim.suffix_length > best.suffix_length) best = claim;
    if (claim.suffix_length == best.suffix_length && *claim.name != *best.name) best.is_tied = true;
  }
  for (const auto [image, match] : std::views::zip(images, matches)) {
    if (match.images.empty()) continue;
    const Claim& best = claims.at(match.images[0]);
    if (!best.is_tied && *best.name == image->file_name) continue;
    warnings.add(PairingWarnings::shared_image, image->file_name,
                 fmt::format("is ambiguous: another name also matches {}; skipped",
                             match.images[0]->native()));
    match = {};
  }
}

/// The split that the last matching component of `path` denotes. An image's name does not count.
Split find_innermost_split(const Path& path) {
  Split innermost = Split::none;
  for (const Path& component : has_image_extension(path) ? path.parent_path() : path) {
    const Split split = parse_split_name(component.native());
    if (split != Split::none) innermost = split;
  }
  return innermost;
}

}  // namespace

ImageFinder::ImageFinder(const Source& source, std::vector<Path> images)
    : source_(&source), index_(source, std::move(images)) {}

ImageMatch ImageFinder::find_match(const Path& label_file) const {
  ImageQuery query = make_origin_query(*source_, label_file);
  query.is_label_file = true;
  query.stem = split_file_name(label_file.native()).stem;
  query.directory = query.origin;
  ImageMatch match = index_.find_match(query);
  if (match.images.empty() && has_image_extension(query.stem)) {  // NAME.jpg.json
    set_query_name(query, std::string(query.stem));
    query.directory = query.origin;
    match = index_.find_match(query);
  }
  // An image with its own label file next to it shares the stem by coincidence.
  std::erase_if(match.images, [&](const Path* image) {
    if (split_file_name(image->native()).directory ==
        split_file_name(label_file.native()).directory) {
      return false;
    }
    const Path adjacent_file = Path(*image).replace_extension(label_file.extension());
    return adjacent_file != *image && is_file(adjacent_file);
  });
  return match;
}

std::optional<Path> ImageFinder::find(const Path& label_file) const {
  const ImageMatch match = find_match(label_file);
  return match.images.size() == 1 ? std::optional(*match.images[0]) : std::nullopt;
}

std::optional<Path> ImageFinder::locate(const Path& label_file,
                                        std::string_view declared_name) const {
  // The label file's stem is tried first, because a declared name is stale after renaming.
  ImageMatch match = find_match(label_file);
  if (match.images.size() != 1 && !declared_name.empty()) {
    const std::string name = normalize_slashes(std::string(declared_name));
    Path path = (label_file.parent_path() / name).lexically_normal();
    const auto is_candidate = [&](const Path& image) {
      return !is_generated_image(image) &&
             (match.images.empty() ||
              std::ranges::contains(match.images, image, [](const Path* p) { return *p; }));
    };
    if (is_file(path) && is_candidate(path)) return path;
    ImageMatch named = match_image_name(index_, make_origin_query(*source_, label_file), name);
    if (match.images.empty() || (named.images.size() == 1 && is_candidate(*named.images[0]))) {
      match = std::move(named);
    }
  }
  if (match.images.size() > 1) fail("is ambiguous: it {}", match.format_tie());
  return match.images.empty() ? std::nullopt : std::optional(*match.images[0]);
}

std::optional<Path> resolve_path(const Path& directory, const std::string& name) {
  for (std::string suffix = name; !suffix.empty(); suffix.erase(0, suffix.find('/') + 1)) {
    Path path = (directory / suffix).lexically_normal();
    if (is_file(path) || is_directory_path(path)) {
      const bool is_same_split = suffix == name ||
                                 find_innermost_split(suffix) == find_innermost_split(name) ||
                                 find_innermost_split(path) == find_innermost_split(name);
      return is_same_split ? std::optional(path) : std::nullopt;
    }
    if (!suffix.contains('/')) break;
  }
  return std::nullopt;
}

std::vector<Problem> locate_images(const Source& source, const Path& annotation_file,
                                   std::vector<ImageRecord>& images, Split split) {
  const Path directory = annotation_file.parent_path();
  if (has_sampled_image(directory, images)) {
    parallel_for(std::ssize(images), [&](Index i) { set_existing_path(images[i], directory); });
  }
  std::vector<ImageRecord*> pending;
  for (ImageRecord& image : images) {
    if (image.path.empty()) pending.push_back(&image);
  }
  if (pending.empty()) return {};

  ImageQuery query = make_annotation_query(source, annotation_file, split);
  std::vector<ImageMatch> matches = match_image_names(source.get_image_index(), query, pending);
  const Index missing_count = std::ssize(pending) - count_matches(matches);
  const bool searches_nearby = 2 * missing_count > std::ssize(images);
  if (searches_nearby) {
    if (query.split == Split::none) {
      query.split = parse_split_name(get_directory_name(source.directory));
    }
    auto nearby_matches = match_image_names(source.get_nearby_image_index(), query, pending);
    if (count_matches(nearby_matches) > count_matches(matches)) matches = std::move(nearby_matches);
  }

  PairingWarnings warnings;
  for (const auto [image, match] : std::views::zip(pending, matches)) {
    if (!match.images.empty()) continue;
    set_existing_path(*image, directory);
    if (searches_nearby) set_existing_path(*image, directory / "..");
    if (!image->path.empty() || match.excluded == nullptr) continue;
    warnings.add(PairingWarnings::excluded, image->file_name,
                 fmt::format("is missing, and {} belongs to another split or directory; skipped",
                             match.excluded->native()));
  }
  resolve_ties(pending, matches, warnings);
  drop_shared_matches(pending, matches, warnings);
  for (const auto [image, match] : std::views::zip(pending, matches)) {
    if (!match.images.empty()) image->path = *match.images[0];
    if (image->path.empty()) image->path = directory / image->file_name;
  }
  return warnings.list_problems(annotation_file);
}

}  // namespace falconet
