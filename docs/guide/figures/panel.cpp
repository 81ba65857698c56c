#include "panel.h"

#include <cmath>

#include "falconet/core/base/error.h"
#include "falconet/train/report/html.h"

namespace falconet::figures {
namespace {

constexpr double kPanelSize = 280;
constexpr double kGap = 10;
constexpr double kLineHeight = 26;  ///< The height of a title or of the legend.
constexpr size_t kColumnCount = 3;

std::string format_text(Point position, std::string_view text, std::string_view attributes) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", position.x, position.y,
                     attributes, html::escape_text(text));
}

/// The axis limits, with margins for tick labels and axis names. The y axis points up.
Box get_chart_view(const Axis& x, const Axis& y) {
  const Box range{x.ticks.front(), y.ticks.back(), x.ticks.back(), y.ticks.front()};
  return {range.x1 - 0.17 * range.width(), range.y1 - 0.12 * range.height(),
          range.x2 + 0.06 * range.width(), range.y2 + 0.2 * range.height()};
}

}  // namespace

Panel::Panel(std::string title, const Image& image)
    : Panel(std::move(title), Box{0, 0, 1.0 * image.size.width, 1.0 * image.size.height}) {
  draw_image(image, 0.4);
}

Panel::Panel(std::string title, const std::vector<double>& values)
    : Panel(std::move(title), Box{0, 0, std::sqrt(values.size()), std::sqrt(values.size())}) {
  constexpr int kBlockSize = 16;  // Pixels per cell: one JPEG block, so that edges stay sharp.
  const int grid_size = static_cast<int>(view_.x2);
  Image image{{grid_size * kBlockSize, grid_size * kBlockSize}};
  for (int y = 0; y < image.size.height; ++y) {
    for (int x = 0; x < image.size.width; ++x) {
      const double value =
          std::clamp(values[y / kBlockSize * grid_size + x / kBlockSize], 0.0, 1.0);
      for (const double dark_channel : {40, 80, 140})
        image.rgb.push_back(static_cast<std::uint8_t>(std::lerp(255.0, dark_channel, value)));
    }
  }
  draw_image(image, 1);
}

Panel::Panel(std::string title, const Axis& x, const Axis& y)
    : Panel(std::move(title), get_chart_view(x, y)) {
  const Pen grid_pen{"#dddddd", 1};
  for (const double tick : x.ticks) {
    draw_line({{tick, y.ticks.front()}, {tick, y.ticks.back()}}, grid_pen);
    const Point position = to_canvas({tick, y.ticks.front()});
    body_ += format_text({position.x, position.y + 16}, fmt::format("{:g}", tick),
                         "text-anchor='middle'");
  }
  for (const double tick : y.ticks) {
    draw_line({{x.ticks.front(), tick}, {x.ticks.back(), tick}}, grid_pen);
    const Point position = to_canvas({x.ticks.front(), tick});
    body_ += format_text({position.x - 6, position.y + 4}, fmt::format("{:g}", tick),
                         "text-anchor='extent'");
  }
  body_ += format_text({kPanelSize / 2, kPanelSize - 8}, x.name, "text-anchor='middle'");
  body_ += format_text({8, 16}, y.name, "");
}

Point Panel::to_canvas(Point p) const {
  return {kPanelSize * (p.x - view_.x1) / view_.width(),
          kPanelSize * (p.y - view_.y1) / view_.height()};
}

void Panel::draw_image(const Image& image, double opacity) {
  body_ += fmt::format("<image width='{0}' height='{0}' opacity='{1}' href=\"{2}\"/>\n", kPanelSize,
                       opacity, html::make_data_uri(image));
}

void Panel::draw_shape(std::string_view element, const Polygon& points, const Pen& pen) {
  std::string coordinates;
  for (const Point& p : points)
    coordinates += fmt::format("{:.1f},{:.1f} ", to_canvas(p).x, to_canvas(p).y);
  const std::string fill = pen.fill_opacity > 0
                               ? fmt::format("'{}' fill-opacity='{}'", pen.color, pen.fill_opacity)
                               : "'none'";
  body_ += fmt::format("<{} points='{}' stroke='{}' stroke-width='{}' fill={}/>\n", element,
                       coordinates, pen.color, pen.width, fill);
}

void Panel::draw_box(const Box& box, const Pen& pen) { draw_polygon(get_corners(box), pen); }

void Panel::draw_grid(const Box& area, int grid_size, const Pen& pen) {
  for (int i = 1; i < grid_size; ++i) {
    const double x = area.x1 + area.width() * i / grid_size;
    const double y = area.y1 + area.height() * i / grid_size;
    draw_line({{x, area.y1}, {x, area.y2}}, pen);
    draw_line({{area.x1, y}, {area.x2, y}}, pen);
  }
}

void Panel::draw_dot(Point position, const char* color, double radius) {
  body_ += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{}' fill='{}'/>\n",
                       to_canvas(position).x, to_canvas(position).y, radius, color);
}

void Panel::draw_text(Point position, std::string_view text, const char* color) {
  body_ += format_text({to_canvas(position).x, to_canvas(position).y + 4}, text,
                       fmt::format("text-anchor='middle' fill='{}'", color));
}

std::string Panel::to_svg(Point corner) const {
  return format_text({corner.x, corner.y - 8}, title_, "font-size='13'") +
         fmt::format(
             "<svg x='{0}' y='{1}' width='{2}' height='{2}'>\n{3}"
             "<rect width='{2}' height='{2}' fill='none' stroke='#bbbbbb'/></svg>\n",
             corner.x, corner.y, kPanelSize, body_);
}

void write_figure(const Path& file, const std::vector<Panel>& panels,
                  const std::vector<LegendEntry>& legend) {
  std::string body;
  Point extent;
  for (size_t i = 0; i < panels.size(); ++i) {
    const size_t row = i / kColumnCount;
    const Point corner{kGap + (kPanelSize + kGap) * static_cast<double>(i % kColumnCount),
                       kLineHeight + (kPanelSize + kLineHeight) * static_cast<double>(row)};
    body += panels[i].to_svg(corner);
    extent = {std::max(extent.x, corner.x + kPanelSize + kGap), corner.y + kPanelSize + kGap};
  }
  double x = kGap;
  for (const auto& [color, label] : legend) {
    body +=
        fmt::format("<rect x='{}' y='{}' width='12' height='12' fill='{}'/>", x, extent.y, color);
    body += format_text({x + 17, extent.y + 10}, label, "");
    x += 36 + 6.5 * static_cast<double>(label.size());
  }
  write_file(file, fmt::format("<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' "
                               "font-family='sans-serif' font-size='12' stroke-linejoin='round'>\n"
                               "<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
                               extent.x, extent.y + (legend.empty() ? 0 : kLineHeight - 4), body));
}

}  // namespace falconet::figures
