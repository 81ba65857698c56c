// The CSV file of the TensorFlow Object Detection tutorials, which Roboflow exports too. Each row
// is one box, in continuous pixels: filename,width,height,class,xmin,ymin,xmax,ymax.
#include <algorithm>
#include <cmath>

#include "falconet/data/formats/annotations.h"
#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/image_list.h"
#include "falconet/data/formats/signatures.h"
#include "falconet/data/io/csv.h"
#include "falconet/data/io/limits.h"

namespace falconet {
namespace {

struct BoxColumns {
  explicit BoxColumns(const CsvTable& table)
      : file_name(table.get_column(
            {"filename", "imagepath", "imagename", "image", "file", "path", "imageid"})),
        class_name(table.get_column({"class", "classname", "label", "labelname", "category"})),
        corners{table.get_column({"xmin"}), table.get_column({"ymin"}), table.get_column({"xmax"}),
                table.get_column({"ymax"})},
        width(table.find_column({"imagewidth", "width"})),
        height(table.find_column({"imageheight", "height"})) {}

  std::size_t file_name;
  std::size_t class_name;
  std::array<std::size_t, 4> corners;
  std::optional<std::size_t> width;
  std::optional<std::size_t> height;
};

/// Accepts a decimal comma, unless it may be a thousands separator, as in 1,234.
double parse_csv_coordinate(std::string cell, std::string_view name) {
  if (const std::size_t comma = cell.find(','); comma != cell.npos) {
    require(cell.size() - comma != 4 || cell.starts_with("0,"),
            "{} is \"{}\", which is ambiguous; use a decimal point and no thousands separator",
            name, truncate_text(cell));
    cell[comma] = '.';
  }
  return validate_coordinate(parse_number(cell, name), name);
}

void add_csv_box(const CsvTable& table, const CsvRow& row, const BoxColumns& columns,
                 LabeledImage& image) {
  const auto is_empty = [&](std::size_t column) { return row.cells[column].empty(); };
  const auto get = [&](std::size_t column) {
    return parse_csv_coordinate(row.cells[column], table.column_names[column]);
  };
  // A row with only a file name lists a background image.
  if (is_empty(columns.class_name) && std::ranges::all_of(columns.corners, is_empty)) return;
  require(!is_empty(columns.class_name), "the class is empty");
  const auto [xmin, ymin, xmax, ymax] = columns.corners;
  const Box box{get(xmin), get(ymin), get(xmax), get(ymax)};
  image.add_annotation(row.cells[columns.class_name], from_box(box));

  if (!columns.width || !columns.height || is_empty(*columns.width) || is_empty(*columns.height)) {
    return;
  }
  const double width = get(*columns.width);
  const double height = get(*columns.height);
  // Some scripts write 0, or the size of the box, in these columns.
  const bool is_box_size =
      std::abs(width - box.width()) <= 1 && std::abs(height - box.height()) <= 1;
  if (is_box_size || width == 0 || height == 0) return;
  const ImageSize size = validate_image_size(std::lround(width), std::lround(height));
  require(image.record.size == ImageSize{} || image.record.size == size,
          "the image size {} x {} differs from that in an earlier row", width, height);
  image.record.size = size;
}

/// If no coordinate of the file exceeds 1, the coordinates are fractions of the image size.
void denormalize_csv_boxes(std::vector<LabeledImage>& images) {
  for (const LabeledImage& image : images) {
    for (const Annotation& annotation : image.record.annotations) {
      const auto [x1, y1, x2, y2] = annotation.box;
      if (std::max({x1, y1, x2, y2}) > 1) return;
    }
  }
  for (LabeledImage& image : images) {
    const auto [width, height] = image.record.size;
    for (Annotation& annotation : image.record.annotations) {
      require(width > 0, "the coordinates are normalized, but {} has no width and height",
              image.record.file_name);
      const auto [x1, y1, x2, y2] = annotation.box;
      annotation = from_box({x1 * width, y1 * height, x2 * width, y2 * height});
    }
  }
}

std::vector<LabeledImage> parse_tensorflow_csv(std::string_view text, const Path& file) {
  const CsvTable table = parse_csv_table(text, "xmin");
  const BoxColumns columns(table);
  std::vector<LabeledImage> images;
  std::unordered_map<std::string, std::size_t> index_by_name;
  for (const CsvRow& row : table.rows) {
    const std::string file_name = normalize_slashes(row.cells[columns.file_name]);
    require(!file_name.empty(), "line {}: the filename is empty", row.line);
    const auto [entry, is_new] = index_by_name.emplace(file_name, images.size());
    if (is_new) images.push_back({file, {.file_name = file_name}});
    with_error_context(fmt::format("line {}", row.line),
                       [&] { add_csv_box(table, row, columns, images[entry->second]); });
  }
  denormalize_csv_boxes(images);
  return images;
}

}  // namespace

SplitData read_tensorflow_csv(const Source& source) {
  const std::vector<Path> files = find_label_files(source, "tensorflow-csv", {".csv", ".tsv"});
  return read_image_lists(source, files, [](const Path& file) {
    const std::string text = read_text_input(file);
    return with_error_context(file.string(), [&] { return parse_tensorflow_csv(text, file); });
  });
}

}  // namespace falconet
