// The input of every reader: the files under the dataset path, and the search for their images.
#pragma once

#include <set>

#include "falconet/data/datasets/split.h"
#include "falconet/data/formats/image_index.h"
#include "falconet/data/io/input.h"
#include "falconet/data/masks/mask_mode.h"

namespace falconet {

constexpr std::string_view kMaskSuffix = "_mask";

struct Source {
  /// Lists a directory, or the directory of a YAML file. Any other file is the source's only file.
  explicit Source(const Path& dataset_path);

  /// The `files` that have one of `extensions`.
  std::vector<Path> filter_files(std::initializer_list<std::string_view> extensions) const;

  Path get_relative_path(const Path& file) const { return file.lexically_relative(directory); }

  /// parse_split_name(), except for this source's directories that only end like a split's name.
  Split get_name_split(const std::string& name) const;

  /// The split denoted by the directory names between `directory` and `file`.
  Split get_directory_split(const Path& file) const;

  /// The split of a file that annotates many images, denoted by its directories or its own name.
  Split get_file_split(const Path& file) const;

  bool is_in_mask_directory(const Path& file) const;

  /// True for an image in a directory such as `masks`, and for NAME_mask unless it is a JPEG.
  bool looks_like_mask(const Path& file) const;

  // The index of `images`, and that of the images in and next to `directory`. Each is built by the
  // first call, so these are not thread-safe.
  const ImageIndex& get_image_index() const;
  const ImageIndex& get_nearby_image_index() const;

  Path path;                        ///< The dataset path, as the user passed it.
  Path directory;                   ///< `path` if that is a directory, and otherwise its parent.
  std::vector<Path> files;          ///< Sorted; without the images that Falconet wrote.
  std::vector<Path> images;         ///< select_data_images() of `files`.
  std::string voc_origin = "auto";  ///< ReadOptions::voc_origin.
  Task task = Task::boxes;          ///< The model's task.
  std::string class_attribute;      ///< The VIA attribute with the class name; empty to infer it.
  MaskMode mask_mode = MaskMode::automatic;
  std::vector<Path> unreadable_directories;
  std::vector<Problem> warnings;  ///< About the directories, whatever the format.

 private:
  std::set<std::string> non_split_names_;
  mutable std::optional<ImageIndex> image_index_, nearby_image_index_;
};

/// The images among `files`, without Falconet's visualizations and without depth maps.
std::vector<Path> select_data_images(const std::vector<Path>& files);

Problem make_unreadable_warning(const Path& directory, std::string_view cause);

/// Finds the image of a label file, by the rule of image_index.h.
class ImageFinder {
 public:
  ImageFinder(const Source& source, std::vector<Path> images);

  /// The best matches for the stem of `label_file`, which may be NAME.xml or NAME.jpg.xml.
  ImageMatch find_match(const Path& label_file) const;

  /// Returns nullopt if there is no match, or a tie.
  std::optional<Path> find(const Path& label_file) const;

  /// Matches the stem of `label_file`, and then the `declared_name` that the file contains. Returns
  /// nullopt if there is no match, and throws if there is a tie.
  std::optional<Path> locate(const Path& label_file, std::string_view declared_name = "") const;

 private:
  const Source* source_;
  ImageIndex index_;
};

/// Splits that are defined by lists of image names.
struct SplitLists {
  std::map<Split, std::set<std::string>> names;

  /// The splits that list `name`. An unlisted name is in `directory_split`, or in Split::none if
  /// both that split and the training split have lists.
  std::vector<Split> find_splits(const std::string& name, Split directory_split) const;
};

/// Returns `directory / name` if that exists. Otherwise strips leading directories from `name`,
/// which may come from another machine or working directory, until it exists. Returns nullopt if
/// none does, or if stripping changes the split that the path denotes.
std::optional<Path> resolve_path(const Path& directory, const std::string& name);

/// Sets the path of each image that has none, from its `file_name` in `annotation_file`. The path
/// of an unmatched image does not exist. `split` overrides the one in the file's path. Returns the
/// warnings about ambiguous names.
std::vector<Problem> locate_images(const Source& source, const Path& annotation_file,
                                   std::vector<ImageRecord>& images, Split split = Split::none);

}  // namespace falconet
