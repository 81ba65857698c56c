#include "falconet/train/report/html.h"

#include <array>
#include <cmath>
#include <ranges>

#include "falconet/core/base/error.h"

namespace falconet::html {
namespace {

constexpr int kJpegQuality = 75;

/// A colorblind-safe palette.
constexpr std::array kSeriesColors{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                   "#56b4e9", "#d55e00", "#777777", "#b8a800"};
constexpr Box kPlotArea{46, 8, 346, 188};  // Within a viewBox of 364 x 226.

/// Returns 1, 2 or 5 times a power of ten, such that [0, axis_max] has three to six intervals.
double choose_tick_step(double axis_max) {
  const double power = std::pow(10, std::floor(std::log10(axis_max / 2.5)));
  const double ratio = axis_max / 2.5 / power;
  return power * (ratio >= 5 ? 5 : (ratio >= 2 ? 2 : 1));
}

std::string render_row(std::string_view tag, const std::vector<std::string>& cells) {
  std::string row = "<tr>";
  for (const std::string& cell : cells)
    row += fmt::format("<{0}>{1}</{0}>", tag, escape_text(cell));
  return row + "</tr>\n";
}

}  // namespace

std::string escape_text(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (!std::string_view("<>&\"'").contains(c)) {
      result += c;
    } else {
      result += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return result;
}

std::string encode_base64(std::string_view bytes) {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t offset = 0; offset < bytes.size(); offset += 3) {
    const std::string_view group = bytes.substr(offset, 3);
    std::uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i)
      bits |= std::uint32_t{static_cast<unsigned char>(group[i])} << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? kAlphabet[(bits >> (18 - 6 * i)) & 63] : '=';
  }
  return text;
}

std::string make_data_uri(const Image& image) {
  return "data:image/jpeg;base64," + encode_base64(encode_image(image, kJpegQuality));
}

std::string render_image(const Image& image, std::string_view alt_text) {
  return fmt::format(R"(<img alt="{}" src="{}">)", escape_text(alt_text), make_data_uri(image));
}

std::string render_table(const std::vector<std::string>& header,
                         const std::vector<std::vector<std::string>>& rows) {
  std::string body = header.empty() ? "" : render_row("th", header);
  for (const auto& row : rows) body += render_row("td", row);
  return "<table>" + body + "</table>\n";
}

std::string render_section(std::string_view title, std::string_view note,
                           std::string_view body_html) {
  return fmt::format("<section><h2>{}</h2><p class=note>{}</p>\n{}</section>\n", escape_text(title),
                     escape_text(note), body_html);
}

std::string render_chart(const Chart& chart) {
  const auto sanitize_limit = [](double limit) {
    return std::isfinite(limit) && limit > 1e-30 ? limit : 1;
  };
  const double x_max = sanitize_limit(chart.x_max);
  const double y_max = sanitize_limit(chart.y_max);
  const auto to_svg_x = [&](double x) {
    return kPlotArea.x1 + kPlotArea.width() * std::min(x / x_max, 1.0);
  };
  const auto to_svg_y = [&](double y) {
    return kPlotArea.y2 - kPlotArea.height() * std::clamp(y / y_max, 0.0, 1.04);
  };

  std::string svg;
  for (int i = 0; i * choose_tick_step(y_max) <= 1.001 * y_max; ++i) {
    const double y = i * choose_tick_step(y_max);
    svg += fmt::format(
        R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text class="y" x="{3}" y="{1:.1f}">{4:g}</text>)",
        kPlotArea.x1, to_svg_y(y), kPlotArea.x2, kPlotArea.x1 - 5, y);
  }
  const double x_step =
      x_max > 1 ? std::max(choose_tick_step(x_max), 1.0) : choose_tick_step(x_max);
  for (int i = 0; i * x_step <= 1.001 * x_max; ++i) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}">{:g}</text>)", to_svg_x(i * x_step),
                       kPlotArea.y2 + 15, i * x_step);
  }
  svg += fmt::format(R"(<text x="{}" y="{}">{}</text>)", kPlotArea.centre().x, kPlotArea.y2 + 32,
                     escape_text(chart.x_label));
  if (chart.marker_x) {
    svg += fmt::format(R"(<path class="mark" d="M{:.1f} {}V{}"/>)", to_svg_x(*chart.marker_x),
                       kPlotArea.y1, kPlotArea.y2);
  }

  std::string legend;
  for (const auto& [index, series] : std::views::enumerate(chart.series)) {
    const auto& [name, points] = series;
    const char* color = kSeriesColors[index % kSeriesColors.size()];
    std::string polyline_points;
    for (const auto [x, y] : points) {
      polyline_points += fmt::format("{:.1f},{:.1f} ", to_svg_x(x), to_svg_y(y));
      if (points.size() > 20) continue;
      svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}"/>)", to_svg_x(x),
                         to_svg_y(y), color);
    }
    svg += fmt::format(R"(<polyline stroke="{}" points="{}"/>)", color, polyline_points);
    if (!name.empty())
      legend +=
          fmt::format(R"(<span><i style="background:{}"></i>{}</span> )", color, escape_text(name));
  }
  return fmt::format(
      R"(<figure><h3>{}</h3><svg viewBox="0 0 364 226">{}</svg><figcaption>{}</figcaption></figure>)"
      "\n",
      escape_text(chart.title), svg, legend);
}

}  // namespace falconet::html
