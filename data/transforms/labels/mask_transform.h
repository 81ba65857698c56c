#pragma once

#include "falconet/data/transforms/labels/label_transform.h"

namespace falconet {

/// Warps the instance masks. For a cropped or rotated instance, the mask also determines the box
/// and the visible fraction.
class MaskTransform : public LabelTransform {
 public:
  /// Without `output_masks`, masks only refine the boxes. A `mini_mask_size` of 0 yields masks at
  /// input resolution; any other value yields a grid of that width and height over each box.
  MaskTransform(bool output_masks, int mini_mask_size)
      : output_masks_(output_masks), mini_mask_size_(mini_mask_size) {}

  void apply(const LabelSource& source, TransformedObjects& instances,
             Sample& sample) const override;

 private:
  bool output_masks_;
  int mini_mask_size_;
};

}  // namespace falconet
