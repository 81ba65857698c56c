#pragma once

namespace falconet {

/// What the pixel values of a mask image mean: the setting data.mask_mode.
enum class MaskMode {
  automatic,  ///< Inferred from all masks of the dataset.
  instance,   ///< Each value is one instance.
  semantic,   ///< Each value is a class, and each connected component is one instance.
  binary,     ///< Each connected component of the foreground is one instance.
  inverted,   ///< Each connected component of the black pixels is one instance.
};

}  // namespace falconet
