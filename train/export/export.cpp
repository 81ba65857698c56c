#include "falconet/train/export/export.h"

#include "falconet/data/io/input.h"
#include "falconet/train/export/metadata.h"
#include "falconet/train/export/model_graph.h"
#include "falconet/train/export/onnx_file.h"

namespace falconet {
namespace {

constexpr const char* kTorchvisionKey = "torchvision";

bool is_torchvision_export(const Path& path) {
  try {
    return MappedTensors(path).metadata.contains(kTorchvisionKey);
  } catch (const Error&) {
    return false;  // Not a safetensors file.
  }
}

void require_replaceable(const Path& output_path, const Path& model_file) {
  std::error_code ignored;
  require(!std::filesystem::equivalent(output_path, model_file, ignored),
          "{}: this is the model itself; choose another output name", output_path.string());
  if (!std::filesystem::exists(output_path, ignored)) return;
  require(is_file(output_path) && (get_file_size(output_path) == 0 || is_onnx_export(output_path) ||
                                   is_torchvision_export(output_path)),
          "{}: exists, and is not an earlier export; remove it, or choose another output name",
          output_path.string());
}

/// Our weights already have torchvision's names and layouts. The file remains a valid model file.
void write_torchvision(const Detector& detector, const Path& model_file, const Path& output_path) {
  const std::string arguments =
      with_error_context(model_file.string(), [&] { return make_torchvision_arguments(detector); });
  TensorFile file = read_safetensors(model_file);
  file.metadata[kTorchvisionKey] = arguments;
  file.metadata["format"] = "pt";
  create_folder(std::filesystem::absolute(output_path).parent_path());
  write_safetensors(output_path, file);
}

void write_onnx(const Detector& detector, const Path& output_path,
                std::optional<ImageSize> input_size) {
  const std::string bytes =
      serialize_onnx(trace_model(detector, input_size), make_onnx_metadata(detector));
  create_folder(std::filesystem::absolute(output_path).parent_path());
  write_file(output_path, bytes);
}

}  // namespace

void export_model(const Path& model_file, const Path& output_path, const ExportOptions& options) {
  const bool is_onnx = options.format == ExportFormat::onnx;
  require_setting(is_onnx || !options.input_size, "only an ONNX export has an input size");
  require_setting(output_path.has_filename(), "the export needs a file name, and \"{}\" is not one",
                  output_path.string());
  const Detector detector = Detector::load(model_file);
  require_replaceable(output_path, model_file);
  if (is_onnx) {
    write_onnx(detector, output_path, options.input_size);
  } else {
    write_torchvision(detector, model_file, output_path);
  }
}

}  // namespace falconet
