// The annotation formats. Each reader returns the annotations without validation, or an empty
// SplitData if the source has none in its format.
#pragma once

#include <span>

#include "falconet/data/formats/source.h"

namespace falconet {

SplitData read_coco(const Source& source);
SplitData read_voc(const Source& source);
SplitData read_yolo(const Source& source);
SplitData read_labelme(const Source& source);
SplitData read_via(const Source& source);
SplitData read_cvat(const Source& source);
SplitData read_label_studio(const Source& source);
SplitData read_tensorflow_csv(const Source& source);
SplitData read_dota(const Source& source);
SplitData read_mask_directory(const Source& source);
SplitData read_cornell(const Source& source);
SplitData read_jacquard(const Source& source);

struct Format {
  std::string_view name;
  SplitData (*read)(const Source& source);
};

/// The supported formats, in order of preference.
std::span<const Format> get_formats();

/// Reads the format `format_name`. Of the formats that have ground truth for `source.task`, "auto"
/// selects the one that annotates the most images, and warns about the others. Throws if no format
/// matches.
SplitData read_any_format(const Source& source, std::string_view format_name);

}  // namespace falconet
