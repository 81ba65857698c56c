// The safetensors format: an 8-byte length, a JSON table of tensors, then their raw bytes.
#pragma once

#include <map>
#include <string>

#include "falconet/core/base/mapped_file.h"
#include "falconet/core/tensor/tensor.h"

namespace falconet {

using NamedTensors = std::map<std::string, Tensor>;

struct TensorFile {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata;
};

/// F16 and BF16 are read as float32; F32, F64, I64 and BOOL keep their dtype.
TensorFile parse_safetensors(std::string_view bytes);
TensorFile read_safetensors(const Path& path);

/// read_safetensors() without copying: the tensors are read-only, and valid only during the
/// lifetime of this object.
class MappedTensors : MappedFile, public TensorFile {
 public:
  explicit MappedTensors(const Path& path);
};

void write_safetensors(const Path& path, const TensorFile& file);

}  // namespace falconet
