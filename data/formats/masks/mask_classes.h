// The class names of mask values, from CVAT's labelmap.txt or LabelMe's class_names.txt.
#pragma once

#include <map>
#include <string>

#include "falconet/data/masks/instances.h"

namespace falconet {

struct MaskClasses {
  std::vector<std::string> names;  ///< By palette index or gray level. Empty if there is no list.
  std::map<Rgb, std::string> names_by_color;

  /// nullopt if the value of `region` is not listed.
  std::optional<std::string> find_name(const MaskRegion& region) const;
};

/// Each line is `NAME` or `NAME:R,G,B:...`. If the first class is not the background, it has the
/// value 1.
MaskClasses parse_mask_classes(std::string_view text);

/// True for names such as `background`, `_background_` and `__ignore__`.
bool is_background_class(std::string_view name);

/// The name of a value that is not in a class list: its id, or its color as #RRGGBB.
std::string format_mask_value(const MaskRegion& region);

}  // namespace falconet
