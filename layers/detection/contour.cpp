// Marching squares: follows the edges between foreground and background cells, with the foreground
// on the right. Each edge gives one vertex, interpolated between the centers of its two cells.
#include "falconet/layers/detection/contour.h"

namespace falconet {
namespace {

constexpr float kMaskThreshold = 0.5F;

struct MaskCell {
  int x, y;

  MaskCell operator+(MaskCell other) const { return {x + other.x, y + other.y}; }
  bool operator==(const MaskCell&) const = default;
};

// Rotations by 90 degrees on screen, where y points down.
MaskCell rotate_clockwise(MaskCell direction) { return {-direction.y, direction.x}; }
MaskCell rotate_counterclockwise(MaskCell direction) { return {direction.y, -direction.x}; }

constexpr MaskCell kUp{0, -1};

class ContourTracer {
 public:
  explicit ContourTracer(const Mask& mask) : mask_(mask), visited_(mask.values.size()) {}

  /// True if the top edge of `cell` is a boundary that has not been visited.
  bool starts_contour(MaskCell cell) const {
    return is_foreground(cell) && !is_foreground(cell + kUp) && !visited_[get_index(cell)];
  }

  Polygon trace_from(MaskCell start) {
    Polygon contour;
    MaskCell inside = start;
    MaskCell outward = kUp;
    do {
      if (outward == kUp) visited_[get_index(inside)] = true;
      contour.push_back(interpolate_crossing(inside, outward));
      const MaskCell forward = rotate_clockwise(outward);
      if (is_foreground(inside + forward + outward)) {
        inside = inside + forward + outward;
        outward = rotate_counterclockwise(outward);
      } else if (is_foreground(inside + forward)) {
        inside = inside + forward;
      } else {
        outward = forward;
      }
    } while (inside != start || outward != kUp);
    return contour;
  }

 private:
  Index get_index(MaskCell cell) const { return Index{cell.y} * mask_.grid.width + cell.x; }

  float get_value(MaskCell cell) const {
    const bool is_in_bounds =
        cell.x >= 0 && cell.x < mask_.grid.width && cell.y >= 0 && cell.y < mask_.grid.height;
    return is_in_bounds ? mask_.values[get_index(cell)] : 0;
  }
  bool is_foreground(MaskCell cell) const { return get_value(cell) >= kMaskThreshold; }

  Point interpolate_crossing(MaskCell inside, MaskCell outward) const {
    const double fraction =
        (get_value(inside) - kMaskThreshold) / (get_value(inside) - get_value(inside + outward));
    const Box& frame = mask_.frame;
    return {
        frame.x1 + (inside.x + 0.5 + fraction * outward.x) * frame.width() / mask_.grid.width,
        frame.y1 + (inside.y + 0.5 + fraction * outward.y) * frame.height() / mask_.grid.height};
  }

  const Mask& mask_;
  std::vector<bool> visited_;
};

}  // namespace

Polygon trace_contour(const Mask& mask) {
  ContourTracer tracer(mask);
  Polygon largest;
  for (int y = 0; y < mask.grid.height; ++y) {
    for (int x = 0; x < mask.grid.width; ++x) {
      if (!tracer.starts_contour({x, y})) continue;
      Polygon contour = tracer.trace_from({x, y});
      // A hole is traced counterclockwise, so its signed area is negative.
      if (compute_signed_area(contour) > compute_signed_area(largest)) largest = std::move(contour);
    }
  }
  return largest;
}

}  // namespace falconet
