#include "falconet/data/datasets/alignment.h"

#include <cmath>
#include <map>
#include <ranges>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/datasets/alignment_transform.h"
#include "falconet/data/datasets/tasks/task_handler.h"

namespace falconet {
namespace {

enum class Alignment { aligned, wrong_stated_size, resized, unoriented, ambiguous };

/// True if `a` is a scaled copy of `b`, except that each side of the smaller may be off by a pixel.
bool has_same_aspect_ratio(ImageSize a, ImageSize b) {
  const double difference = 1.0 * a.width * b.height - 1.0 * a.height * b.width;
  return std::abs(difference) <= std::max({a.width, a.height, b.width, b.height});
}

/// `extent` is the largest x and y of any box. Annotators often draw slightly beyond the border.
bool is_within_size(Point extent, ImageSize size) {
  constexpr double kMaxRatio = 1.05;
  return extent.x <= kMaxRatio * size.width && extent.y <= kMaxRatio * size.height;
}

Alignment infer_alignment(ImageSize stated_size, const ImageHeader& header, Point extent) {
  const ImageSize size = header.oriented_size();
  if (stated_size == size || stated_size == ImageSize{}) return Alignment::aligned;
  const bool fits_image = is_within_size(extent, size);
  const bool fits_stated_size = is_within_size(extent, stated_size);
  if (fits_image && !fits_stated_size) return Alignment::wrong_stated_size;
  if (has_same_aspect_ratio(stated_size, size)) return Alignment::resized;
  if (has_same_aspect_ratio(stated_size, header.stored_size)) return Alignment::unoriented;
  // The direction of a rotation that is not in the EXIF data is unknown.
  const bool is_rotated = has_same_aspect_ratio(stated_size, {size.height, size.width});
  const bool is_stretched = fits_stated_size && !fits_image && !is_rotated;
  return is_stretched ? Alignment::resized : Alignment::ambiguous;
}

/// Images with the same stated and actual sizes were processed alike, so their boxes are pooled.
std::vector<Alignment> infer_alignments(const Dataset& dataset,
                                        std::span<const std::optional<ImageHeader>> headers) {
  const auto make_key = [](const ImageRecord& image, const ImageHeader& header) {
    return std::tuple(image.size.width, image.size.height, header.stored_size.width,
                      header.stored_size.height, header.orientation.transpose);
  };
  std::map<std::tuple<int, int, int, int, bool>, Point> extents;
  for (const auto [image, header] : std::views::zip(dataset.images, headers)) {
    if (!header) continue;
    Point& extent = extents[make_key(image, *header)];
    for (const Annotation& annotation : image.annotations) {
      extent = {std::max(extent.x, annotation.box.x2), std::max(extent.y, annotation.box.y2)};
    }
  }
  std::vector<Alignment> alignments;
  for (const auto [image, header] : std::views::zip(dataset.images, headers)) {
    alignments.push_back(
        header ? infer_alignment(image.size, *header, extents.at(make_key(image, *header)))
               : Alignment::aligned);
  }
  return alignments;
}

/// A 180-degree rotation, a flip and any orientation of a square image preserve the size. Such
/// images are unoriented if all the images whose orientation changes their size are.
void extend_unoriented(std::span<Alignment> alignments,
                       std::span<const std::optional<ImageHeader>> headers) {
  if (!std::ranges::contains(alignments, Alignment::unoriented)) return;
  std::vector<Alignment*> undetermined;
  for (const auto [alignment, header] : std::views::zip(alignments, headers)) {
    if (!header || header->orientation == Orientation{}) continue;
    if (alignment != Alignment::aligned && alignment != Alignment::resized) continue;
    if (header->oriented_size() != header->stored_size) return;
    undetermined.push_back(&alignment);
  }
  for (Alignment* alignment : undetermined) *alignment = Alignment::unoriented;
}

/// Returns a warning, if any.
std::optional<std::string> align_image(ImageRecord& image, const ImageHeader& header,
                                       Alignment alignment, UnusableImages policy) {
  const ImageSize size = header.oriented_size();
  const ImageSize stated_size = image.size == ImageSize{} ? header.stored_size : image.size;
  image.size = size;
  if (alignment == Alignment::aligned) return std::nullopt;
  const std::string mismatch =
      fmt::format("the image is {} x {}, but its annotations specify {} x {}", size.width,
                  size.height, stated_size.width, stated_size.height);
  if (image.instance_count() == 0) return mismatch + "; kept as background";
  if (alignment == Alignment::wrong_stated_size) {
    return mismatch + "; the coordinates fit only the image, so they are used unchanged";
  }
  if (alignment == Alignment::ambiguous) {
    if (policy == UnusableImages::keep) return mismatch + "; the coordinates are used unchanged";
    image.size = {};
    return mismatch +
           ", so it may have been cropped, stretched or rotated; skipped. If the coordinates are "
           "valid, fix or remove the width and height in the label file";
  }
  const bool is_unoriented = alignment == Alignment::unoriented;
  const AlignmentTransform transform{stated_size,
                                     is_unoriented ? header.orientation : Orientation{}, size};
  for (const TaskHandler* handler : get_task_handlers())
    handler->transform_labels(image, transform);
  return is_unoriented
             ? "the annotations ignore the image's EXIF orientation; it is applied to them"
             : mismatch + "; the coordinates are rescaled";
}

}  // namespace

void align_labels(Dataset& dataset, std::span<const std::optional<ImageHeader>> headers,
                  UnusableImages policy) {
  std::vector<Alignment> alignments = infer_alignments(dataset, headers);
  extend_unoriented(alignments, headers);
  std::vector<std::optional<std::string>> warnings(dataset.images.size());
  parallel_for(std::ssize(warnings), [&](Index i) {
    if (const std::optional<ImageHeader>& header = headers[i]) {
      warnings[i] = align_image(dataset.images[i], *header, alignments[i], policy);
    }
  });
  for (const auto [image, warning] : std::views::zip(dataset.images, warnings)) {
    if (warning) dataset.problems.push_back({image.path, *warning});
  }
}

}  // namespace falconet
