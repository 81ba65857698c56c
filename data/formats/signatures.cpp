#include "falconet/data/formats/signatures.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "falconet/data/io/csv.h"

namespace falconet {
namespace {

/// Null bytes are removed, so that a UTF-16 file is identified and its reader reports the encoding.
std::string read_signature_text(const Path& file) {
  std::string text = read_file_prefix(file, 1 << 14);
  std::erase(text, '\0');
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text.erase(0, 2);
  return std::string(trim(strip_byte_order_mark(text)));
}

std::string_view identify_json(std::string_view text) {
  const auto has = [&](std::string_view key) { return text.contains(fmt::format("\"{}\"", key)); };
  const bool is_array = text.starts_with('[');
  if (has("from_name") || (is_array && has("annotation_id") && has("annotator")) ||
      (is_array && has("data") && (has("annotations") || has("completions")))) {
    return "label-studio";
  }
  if (has("_via_settings") || has("_via_img_metadata") || has("shape_attributes")) return "via";
  if (has("imagePath") || has("imageData")) return "labelme";
  if (is_array && has("annotations") && has("coordinates")) return "Create ML";
  if (has("classTitle")) return "Supervisely";
  if (has("items") && has("label_id")) return "Datumaro";
  if (has("images") || has("annotations") || has("categories")) return "coco";
  if (has("regions") && has("filename")) return "via";
  return has("shapes") ? "labelme" : "";
}

/// True if the first two lines are JSON objects, and the text names an image, which a log does not.
bool is_json_lines(std::string_view text) {
  const std::vector<TextLine> lines = split_lines(text);
  const std::string lowercase = to_lower(text);
  return lines.size() > 1 && lines[0].text.starts_with('{') && lines[0].text.ends_with('}') &&
         lines[1].text.starts_with('{') &&
         (lowercase.contains(".jp") || lowercase.contains(".png"));
}

std::string_view identify_xml(std::string_view text) {
  if (text.contains("<annotation>") || text.contains("<annotation ")) return "voc";
  return text.contains("<annotations") ? "cvat" : "";
}

std::string_view identify_csv(std::string_view text) {
  if (to_lower(text).contains("region_shape_attributes")) return "via";
  return has_csv_column(text, "xmin") ? "tensorflow-csv" : "";
}

std::string_view identify_text_rows(std::string_view text) {
  const auto is_number = [](std::string_view token) {
    return std::isfinite(parse_number_or_nan(token));
  };
  for (const TextLine& line : split_lines(text)) {
    if (line.text.starts_with("imagesource:") || line.text.starts_with("gsd:")) return "dota";
    const std::vector<std::string_view> tokens = split_words(line.text, " \t");
    const auto number_count = std::ranges::find_if_not(tokens, is_number) - tokens.begin();
    if (number_count >= 5 && number_count == std::ssize(tokens)) return "yolo";
    if (number_count == 8) return "dota";
  }
  return "";
}

/// The file name up to its first dot, which NAME.jpg, NAME.xml and NAME.jpg.json share.
std::string_view get_name_root(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.substr(0, path.find('.'));
}

}  // namespace

std::string_view identify_label_file(const Path& file) {
  const std::string extension = get_lowercase_extension(file);
  if (extension == ".xml") return identify_xml(read_signature_text(file));
  if (extension == ".csv" || extension == ".tsv") return identify_csv(read_signature_text(file));
  if (extension == ".ndjson") return "NDJSON";
  if (extension == ".tfrecord" || extension == ".record") return "TFRecord";
  if (extension == ".json" || extension == ".jsonl") {
    const std::string text = read_signature_text(file);
    if (is_json_lines(text)) return "NDJSON";
    return extension == ".json" ? identify_json(text) : "";
  }
  if (extension != ".txt") return "";
  if (file.stem().native().ends_with("cpos")) return "cornell";
  if (file.stem().native().ends_with("_grasps")) return "jacquard";
  return identify_text_rows(read_signature_text(file));
}

std::vector<Path> find_label_files(const Source& source, std::string_view format_name,
                                   std::initializer_list<std::string_view> extensions) {
  std::vector<Path> files = source.filter_files(extensions);
  std::erase_if(files, [&](const Path& file) { return identify_label_file(file) != format_name; });
  return files;
}

std::map<std::string_view, Path> detect_formats(const Source& source) {
  constexpr int kSampleSize = 32;
  std::unordered_set<std::string_view> image_names;
  for (const Path& image : source.images) image_names.insert(get_name_root(image.native()));

  std::map<std::pair<std::string_view, std::string_view>, int> counts;  // (directory, extension)
  std::map<std::string_view, Path> files_by_format;
  for (const Path& file : source.files) {
    const std::string_view path = file.native();
    const std::string_view extension = path.substr(path.rfind('.') + 1);
    const bool is_per_image = extension == "txt" || image_names.contains(get_name_root(path));
    if (is_per_image && ++counts[{path.substr(0, path.rfind('/') + 1), extension}] > kSampleSize) {
      continue;
    }
    const std::string_view format_name = identify_label_file(file);
    if (!format_name.empty()) files_by_format.emplace(format_name, file);
  }
  return files_by_format;
}

}  // namespace falconet
