// HTML and SVG elements of the report. String arguments are escaped, except `body_html`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "falconet/data/io/image.h"

namespace falconet::html {

/// Replaces the characters < > & " ' with character references.
std::string escape_text(std::string_view text);

std::string encode_base64(std::string_view bytes);

/// An <img> element with `image` embedded as a data URI.
std::string render_image(const Image& image, std::string_view alt_text);
/// A data URI with `image` encoded as JPEG.
std::string make_data_uri(const Image& image);

/// An empty `header` omits the header row.
std::string render_table(const std::vector<std::string>& header,
                         const std::vector<std::vector<std::string>>& rows);

std::string render_section(std::string_view title, std::string_view note,
                           std::string_view body_html);

struct Series {
  std::string name;
  std::vector<Point> points;
};

struct Chart {
  std::string title;
  std::string x_label;
  std::vector<Series> series;
  double x_max = 1;  ///< Both axes start at 0.
  double y_max = 1;
  std::optional<double> marker_x;  ///< The position of a dashed vertical line.
};

/// A line chart in SVG, with its title and legend.
std::string render_chart(const Chart& chart);

}  // namespace falconet::html
