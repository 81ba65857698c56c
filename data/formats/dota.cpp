// DOTA: one text file per image. After optional `key:value` header lines, each row is an oriented
// box in pixels: x1 y1 x2 y2 x3 y3 x4 y4 class [difficult].
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "falconet/data/formats/annotations.h"
#include "falconet/data/formats/formats.h"
#include "falconet/data/formats/labeled_image.h"
#include "falconet/data/formats/signatures.h"

namespace falconet {
namespace {

void add_dota_row(std::string_view row, LabeledImage& image) {
  constexpr std::size_t kCoordinateCount = 8;
  std::vector<std::string_view> tokens = split_words(row, " \t");
  require(tokens.size() > kCoordinateCount, "expected 8 coordinates and a class name");
  std::vector<double> coordinates;
  for (const std::string_view token : std::span(tokens).first(kCoordinateCount)) {
    coordinates.push_back(validate_coordinate(parse_number(token, "a corner"), "a corner"));
  }
  Annotation annotation = from_polygons({make_polygon(coordinates)});
  // 1 marks a difficult instance, and 2 one that the development kit cut at the border of a tile.
  const double difficulty = parse_number_or_nan(tokens.back());
  if (tokens.size() > kCoordinateCount + 1 && std::isfinite(difficulty)) {
    annotation.difficult = difficulty != 0;
    tokens.pop_back();
  }
  image.add_annotation(
      fmt::format("{}", fmt::join(std::span(tokens).subspan(kCoordinateCount), " ")),
      std::move(annotation));
}

void read_dota_file(LabeledImage& image, const ImageFinder& finder) {
  const std::optional<Path> path = finder.locate(image.label_file);
  if (!path) fail("has no matching image");
  image.record.path = *path;
  const std::string text = read_text_input(image.label_file);
  for (const TextLine& line : split_lines(text)) {
    const bool is_header =
        std::isalpha(static_cast<unsigned char>(line.text[0])) != 0 && line.text.contains(':');
    try {
      if (!is_header) add_dota_row(line.text, image);
    } catch (const Error& error) {
      image.add_warning(fmt::format("line {}: {}; dropped", line.number, error.what()));
    }
  }
  require(image.warnings.empty() || !image.class_names.empty(), "has no valid row");
}

}  // namespace

SplitData read_dota(const Source& source) {
  std::vector<Path> files = source.filter_files({".txt"});
  std::set<Path> label_directories;
  for (const Path& file : files) {
    if (!label_directories.contains(file.parent_path()) && identify_label_file(file) == "dota") {
      label_directories.insert(file.parent_path());
    }
  }
  if (label_directories.empty()) return {};
  const ImageFinder finder(source, source.images);
  // A file with an image's stem is always read: it is background if empty, and reported if corrupt.
  std::erase_if(files, [&](const Path& file) {
    return !label_directories.contains(file.parent_path()) ||
           (!finder.find(file) && identify_label_file(file) != "dota");
  });
  std::vector<LabeledImage> images = make_labeled_images(files);
  read_in_parallel(images, [&](Index i) { read_dota_file(images[i], finder); });
  SplitData data = build_splits(source, std::move(images));
  warn_unlabeled_images(data, source.images);
  return data;
}

}  // namespace falconet
