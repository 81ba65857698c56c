#pragma once

#include <optional>

#include "falconet/layers/export/graph.h"
#include "falconet/train/inference/detector.h"

namespace falconet {

/// Traces the detector's Model::detect_image(). See ExportOptions for `input_size`.
graph::Graph trace_model(const Detector& detector, std::optional<ImageSize> input_size = {});

/// The defined fields of `instances`, by the names of the graph's outputs, without the rows whose
/// box has no area, which Detector::predict() also drops.
std::vector<std::pair<std::string, Tensor>> get_export_outputs(Instances instances);

}  // namespace falconet
