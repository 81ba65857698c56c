// Fuzzes a reader through the file system, together with the validation of its result.
#pragma once

#include <initializer_list>
#include <string_view>

#include "target.h"

namespace falconet::fuzz {

struct DatasetFile {
  std::string_view path;
  std::string_view contents;
};

/// Writes `files` and the 32 x 24 image images/a.png to a temporary directory, and reads that as
/// `format`. A target must pass the same paths in every call.
void fuzz_dataset(std::string_view format, std::initializer_list<DatasetFile> files);

}  // namespace falconet::fuzz
