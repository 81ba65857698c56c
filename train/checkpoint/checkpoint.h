// Everything needed to resume a run, in one file that is replaced atomically.
#pragma once

#include "falconet/core/tensor/safetensors.h"
#include "falconet/train/engine/run_state.h"

namespace falconet {

struct Checkpoint {
  /// Files of this version or an earlier one can be read.
  static constexpr int kFormatVersion = 2;

  RunState state;
  NamedTensors tensors;  ///< Trainer::state(). Empty once the run has finished.
};

Checkpoint read_checkpoint(const Path& path);
void write_checkpoint(const Path& path, const Checkpoint& checkpoint);

/// Saves a model file. If a tensor is not finite, throws an error that names `step` instead.
void save_model_if_finite(const Detector& detector, const Path& path, Index step);

}  // namespace falconet
