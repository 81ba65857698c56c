// The rule by which every format pairs a name with an image. Among the images with that name, the
// match is the one whose directories have the longest common suffix with the name's:
//
//   upload/7/north/a.jpg   matches photos/north/a.jpg, and not photos/south/a.jpg
//   labels/north/a.xml     matches images/north/a.jpg, since `images` and `labels` are skipped
//
// An image of another split never matches, and a tie is returned as such.
#pragma once

#include <unordered_map>

#include "falconet/data/datasets/split.h"

namespace falconet {

struct Source;

/// The components of a directory path, innermost first.
struct DirectoryKey {
  DirectoryKey() = default;
  explicit DirectoryKey(std::string_view directory);

  std::vector<std::string> components;
  std::vector<std::string> subsets;  ///< The components' nonempty get_subset_name().
};

/// A reference to an image: the image's name in an annotation file, or a label file's own path.
struct ImageQuery {
  std::string stem;
  std::string extension;      ///< In lowercase; empty to accept any.
  DirectoryKey directory;     ///< The name's directories, or the label file's.
  DirectoryKey origin;        ///< The directory of the file that refers to the image.
  std::string origin_subset;  ///< The subset in that file's name: "day" for instances_day.json.
  Split split = Split::none;  ///< That file's split.
  bool is_label_file = false;
};

struct ImageMatch {
  std::vector<const Path*> images;  ///< Empty if there is no match; several if there is a tie.
  Index suffix_length = 0;          ///< The number of subset directories that match.
  const Path* excluded = nullptr;   ///< An image with the name, but of another split or subset.

  /// "matches several images: A and B". Requires a tie.
  std::string format_tie() const;
};

class ImageIndex {
 public:
  ImageIndex(const Source& source, std::vector<Path> images);

  /// The result points into this index.
  ImageMatch find_match(const ImageQuery& query) const;

 private:
  struct Directory {
    DirectoryKey key;  ///< Relative to the source.
    Split split;
    bool has_masks;
  };
  struct Entry {
    Path path;
    Index directory_index;
    std::string extension;  ///< In lowercase.
  };
  using Group = std::span<const Index>;  ///< Indices into entries_, sorted by subsets.

  const Directory& get_directory(Index entry_index) const {
    return directories_[entries_[entry_index].directory_index];
  }

  /// Element n of the result is the part of `group` whose n innermost subsets are `subsets`'.
  std::vector<Group> narrow_group(Group group, std::span<const std::string> subsets) const;

  /// True if the query's image would be in another existing directory than `directory`.
  bool is_other_subset(const ImageQuery& query, const Directory& directory) const;

  void select_images(const ImageQuery& query, Group group, ImageMatch& match) const;

  std::vector<Directory> directories_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::vector<Index>> groups_;  ///< By stem.
  std::unordered_map<std::string, Index> image_count_by_subset_;
  bool has_repeated_stems_ = false;
  bool has_only_masks_ = true;
};

}  // namespace falconet
