#include "falconet/data/synthetic/shapes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "falconet/core/runtime/parallel.h"
#include "falconet/data/formats/annotations.h"
#include "falconet/data/synthetic/generator_support.h"

namespace falconet {
namespace {

enum class ShapeKind { circle, square, triangle };
constexpr int kShapeKindCount = 3;
constexpr int kMaxShapes = 4;
constexpr double kMinUnoccludedFraction = 0.7;  ///< Keeps an occluded shape recognizable.
constexpr int kMaxShapeAttempts = 20;

struct SyntheticShape {
  ShapeKind kind;
  Point center;
  double radius;  ///< Half the width of the bounding box.
  SyntheticColor color;

  bool contains(int column, int row) const {
    const double x = (column + 0.5 - center.x) / radius;
    const double y = (row + 0.5 - center.y) / radius;
    if (kind == ShapeKind::circle) return x * x + y * y <= 1;
    if (kind == ShapeKind::square) return std::abs(x) <= 1 && std::abs(y) <= 1;
    return y <= 1 && 2 * std::abs(x) <= y + 1;
  }
};

SyntheticShape sample_shape(int image_size, Random& random) {
  const double radius = image_size * random.uniform(0.09, 0.24);
  return {
      static_cast<ShapeKind>(random.below(kShapeKindCount)),
      {random.uniform(radius, image_size - radius), random.uniform(radius, image_size - radius)},
      radius,
      sample_color(0, 255, random)};
}

/// The pixels of `shape` that no shape in `occluders` occludes.
Rle rasterize_shape(const SyntheticShape& shape, std::span<const SyntheticShape> occluders,
                    int image_size) {
  std::vector<PixelSpan> spans;
  for (int x = 0; x < image_size; ++x) {
    if (std::abs(x + 0.5 - shape.center.x) > shape.radius) continue;
    for (int y = 0; y < image_size; ++y) {
      const auto occludes = [&](const SyntheticShape& other) { return other.contains(x, y); };
      if (!shape.contains(x, y) || std::ranges::any_of(occluders, occludes)) continue;
      spans.push_back({Index{x} * image_size + y, Index{x} * image_size + y + 1});
    }
  }
  return rle_from_spans({image_size, image_size}, std::move(spans));
}

void fill_mask(Image& image, const Rle& mask, const SyntheticColor& color) {
  for_each_column_run(mask, [&](int x, int y1, int y2) {
    for (Index y = y1; y < y2; ++y) {
      std::ranges::copy(color, &image.rgb[3 * (y * image.size.width + x)]);
    }
  });
}

/// Shapes are added from front to back, so that a new shape never changes an existing mask.
ImageRecord generate_shapes_image(Index id, int image_size, Random random) {
  const SyntheticColor background = sample_color(40, 215, random);
  Image image = render_background(background, image_size, random);
  ImageRecord record{
      .id = id, .file_name = fmt::format("shapes_{:04}.png", id), .size = image.size};
  const Index target_count = 1 + random.below(kMaxShapes);
  std::vector<SyntheticShape> shapes;
  for (int attempt = 0;
       shapes.empty() || (std::ssize(shapes) < target_count && attempt < kMaxShapeAttempts);
       ++attempt) {
    const SyntheticShape shape = sample_shape(image_size, random);
    const auto contrasts_with = [&](const SyntheticShape& other) {
      return has_contrast(shape.color, other.color);
    };
    if (!has_contrast(shape.color, background) || !std::ranges::all_of(shapes, contrasts_with))
      continue;
    const Rle mask = rasterize_shape(shape, shapes, image_size);
    if (area(mask) < kMinUnoccludedFraction * area(rasterize_shape(shape, {}, image_size)))
      continue;
    shapes.push_back(shape);
    fill_mask(image, mask, shape.color);
    record.annotations.emplace_back(from_mask(mask)).label = static_cast<int>(shape.kind);
  }
  record.pixels = std::make_shared<const Image>(std::move(image));
  return record;
}

}  // namespace

Dataset generate_shapes(int image_count, int image_size, std::uint64_t seed) {
  validate_generator_arguments("generate_shapes", image_count, image_size);
  Dataset dataset{.source = "generated shapes",
                  .categories = {{1, "circle"}, {2, "square"}, {3, "triangle"}},
                  .images = std::vector<ImageRecord>(image_count)};
  parallel_for(image_count, [&](Index i) {
    dataset.images[i] = generate_shapes_image(i + 1, image_size, Random(seed).fork(i));
  });
  return dataset;
}

}  // namespace falconet
