#include "falconet/train/inference/result_writer.h"

#include <cerrno>
#include <cstring>
#include <fstream>

namespace falconet {
namespace {

constexpr std::string_view kListEnd = "\n]\n";

/// Overwrites the file from `offset` on with `rows` and the end of the list.
bool write_list_tail(const Path& path, std::size_t offset, std::string_view rows) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(static_cast<std::streamoff>(offset)) << rows << kListEnd;
  file.close();
  return !file.fail();
}

}  // namespace

void ResultWriter::append(const ImagePredictions& image) {
  std::string text = end_offset_ == 0 ? "[" : "";
  for (const Prediction& prediction : image.predictions) {
    text += end_offset_ + text.size() == 1 ? "\n" : ",\n";
    text += format_result_row(image.file_name, prediction, get_category(prediction, categories_));
  }
  if (end_offset_ == 0) {
    write_file(path_, text + std::string(kListEnd));
  } else if (!text.empty() && !write_list_tail(path_, end_offset_, text)) {
    const std::string cause = std::strerror(errno);
    // The previous end of the list fits in blocks that the file already has, even on a full disk.
    std::error_code ignored;
    std::filesystem::resize_file(path_, end_offset_ + kListEnd.size(), ignored);
    write_list_tail(path_, end_offset_, "");
    fail("{}: cannot write: {}", path_.string(), cause);
  }
  end_offset_ += text.size();
}

}  // namespace falconet
