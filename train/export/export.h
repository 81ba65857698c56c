// Exports a model to other frameworks. docs/export.md describes the files.
#pragma once

#include <optional>

#include "falconet/core/base/files.h"
#include "falconet/core/structures/geometry.h"

namespace falconet {

enum class ExportFormat { onnx, torchvision };

struct ExportOptions {
  ExportFormat format = ExportFormat::onnx;
  /// For ONNX: a static input size, including padding. By default the graph accepts
  /// every size that the model's preprocessing can produce.
  std::optional<ImageSize> input_size;
};

/// Replaces an earlier export or an empty file at `output_path`. Throws if anything else is there.
void export_model(const Path& model_file, const Path& output_path,
                  const ExportOptions& options = {});

}  // namespace falconet
