#include "falconet/data/formats/directory_names.h"

#include <set>

#include "falconet/core/base/text.h"

namespace falconet {

DirectoryKind classify_directory(std::string_view name) {
  static const std::set<std::string_view> kImageDirectories{"frames", "image", "img",      "imgs",
                                                            "photos", "pics",  "pictures", "rgb"};
  static const std::set<std::string_view> kLabelDirectories{
      "ann",   "annfiles", "annotation", "annotations", "annots", "anns", "json",
      "jsons", "label",    "labels",     "labeltxt",    "xml",    "xmls"};
  const std::string lowercase = to_lower(name);
  if (kImageDirectories.contains(lowercase) || lowercase.ends_with("images")) {
    return DirectoryKind::images;
  }
  if (lowercase == "mask" || lowercase == "instances" || lowercase == "segmentationobject" ||
      lowercase == "segmentationclass" || lowercase.ends_with("masks")) {
    return DirectoryKind::masks;
  }
  return kLabelDirectories.contains(lowercase) ? DirectoryKind::labels : DirectoryKind::unknown;
}

std::string get_subset_name(std::string_view name) {
  const std::size_t separator = name.find_last_of("_- ");
  const std::string_view last_token = name.substr(separator + 1);
  if (name != "data" && classify_directory(last_token) == DirectoryKind::unknown) {
    return to_lower(name);
  }
  return separator == name.npos ? "" : to_lower(name.substr(0, separator));
}

}  // namespace falconet
