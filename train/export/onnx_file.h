#pragma once

#include "falconet/core/base/files.h"
#include "falconet/layers/export/graph.h"

namespace falconet {

/// False if Falconet was built without ONNX's protobuf library.
bool can_write_onnx();

/// True if the file starts as the result of serialize_onnx() does.
bool is_onnx_export(const Path& path);

/// The contents of an .onnx file.
std::string serialize_onnx(const graph::Graph& graph,
                           const std::map<std::string, std::string>& metadata);

}  // namespace falconet
