// Infers what the values of a dataset's masks mean, for data.mask_mode=auto.
#pragma once

#include <span>
#include <string>

#include "falconet/data/masks/instances.h"
#include "falconet/data/masks/mask_mode.h"

namespace falconet {

struct InferredMaskMode {
  MaskMode mode = MaskMode::instance;
  std::string warning;  ///< Empty unless another mode is plausible too.
};

/// One mode serves all `masks`: a single file with one id cannot be told from a binary mask.
InferredMaskMode infer_mask_mode(std::span<const MaskImage* const> masks, bool has_class_list);

}  // namespace falconet
