// A figure is a grid of square panels with a legend, written as SVG.
#pragma once

#include <string>
#include <vector>

#include "falconet/data/io/image.h"

namespace falconet::figures {

constexpr const char* kBlack = "#1a1a1a";
constexpr const char* kGray = "#777777";
constexpr const char* kBlue = "#0060d0";
constexpr const char* kGreen = "#008a45";
constexpr const char* kAmber = "#e09000";
constexpr const char* kRed = "#d8202a";

struct Pen {
  const char* color = kBlack;
  double width = 1.5;
  double fill_opacity = 0;
};

struct Axis {
  std::string name;
  std::vector<double> ticks;  ///< The first and the last tick are the axis limits.
};

class Panel {
 public:
  /// Shows the region `view` of a plane whose y axis points down, as in an image.
  Panel(std::string title, const Box& view) : title_(std::move(title)), view_(view) {}
  /// Shows `image` position reduced opacity, as a background for lines.
  Panel(std::string title, const Image& image);
  /// Shows a square heatmap of row-major `values`: 0 is white, and 1 or more is dark blue.
  Panel(std::string title, const std::vector<double>& values);
  /// A chart.
  Panel(std::string title, const Axis& x, const Axis& y);

  void draw_line(const Polygon& points, const Pen& pen) { draw_shape("polyline", points, pen); }
  void draw_polygon(const Polygon& points, const Pen& pen) { draw_shape("polygon", points, pen); }
  void draw_box(const Box& box, const Pen& pen);
  /// Divides `area` into grid_size x grid_size cells.
  void draw_grid(const Box& area, int grid_size, const Pen& pen = {kGray, 0.4});
  void draw_dot(Point position, const char* color, double radius = 2.5);
  void draw_text(Point position, std::string_view text, const char* color = kBlack);

  const Box& view() const { return view_; }
  std::string to_svg(Point corner) const;

 private:
  Point to_canvas(Point p) const;
  void draw_shape(std::string_view element, const Polygon& points, const Pen& pen);
  void draw_image(const Image& image, double opacity);

  std::string title_;
  Box view_;
  std::string body_;
};

struct LegendEntry {
  const char* color;
  std::string label;
};

/// Writes `panels` in rows of three, above `legend`.
void write_figure(const Path& file, const std::vector<Panel>& panels,
                  const std::vector<LegendEntry>& legend = {});

}  // namespace falconet::figures
