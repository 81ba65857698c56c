#include "falconet/train/report/gallery.h"

#include <ranges>

#include "falconet/core/base/text.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/data/predictions/handler.h"
#include "falconet/data/transforms/resample.h"
#include "falconet/data/visualization/draw.h"
#include "falconet/train/evaluation/evaluator.h"
#include "falconet/train/report/html.h"

namespace falconet {
namespace {

constexpr double kThumbnailSize = 288;  // The longer side, in pixels.

struct Thumbnail {
  Image image;
  AffineTransform transform;  ///< From the original image to the thumbnail.
};

/// Shows the entire image if `crop` is empty or outside it.
Thumbnail make_thumbnail(const Image& image, const std::optional<Box>& crop) {
  const PixelRect image_rect = PixelRect::from_size(image.size);
  const PixelRect crop_rect = crop ? image_rect.get_overlapping_pixels(*crop) : image_rect;
  const Box region = (crop_rect.pixel_count() > 0 ? crop_rect : image_rect).box();
  const double scale = kThumbnailSize / std::max(region.width(), region.height());
  const AffineTransform transform = AffineTransform::from_axis_aligned(
      {{scale, -scale * region.x1}, {scale, -scale * region.y1}});
  const ImageSize size{std::max(static_cast<int>(region.width() * scale), 1),
                       std::max(static_cast<int>(region.height() * scale), 1)};
  return {
      {size, resample_to_bytes<3>(image.rgb, image.size, transform, PixelRect::from_size(size))},
      transform};
}

/// Returns image indices from worst to best, without the images that have neither ground truth nor
/// false positives.
std::vector<Index> rank_images(const ErrorAnalysis& analysis) {
  const std::vector<DetectionCounts>& image_counts = analysis.image_counts;
  std::vector<Index> indices;
  for (const auto& [index, counts] : std::views::enumerate(image_counts)) {
    if (counts.ground_truth + counts.false_positives > 0) indices.push_back(index);
  }
  // The last key breaks ties: a high score is better with a true positive, and worse without one.
  std::ranges::stable_sort(indices, {}, [&](Index i) {
    const DetectionCounts& counts = image_counts[i];
    const double top_score = analysis.top_scores[i];
    return std::tuple(counts.f1(),
                      counts.true_positives - counts.false_positives - counts.false_negatives(),
                      counts.true_positives > 0 ? top_score : -top_score);
  });
  return indices;
}

std::string render_gallery(std::string_view title, std::span<const std::string> figures) {
  if (figures.empty()) return {};
  return html::render_section(
      title, "Ground truth on the left, predictions on the right.",
      fmt::format("<div class=pictures>{}</div>", join_strings(figures, "")));
}

}  // namespace

std::string render_gallery_sections(const Evaluation& evaluation,
                                    const ImagePredictor& predict_image) {
  const ErrorAnalysis& analysis = evaluation.analysis;
  std::vector<Index> indices = rank_images(analysis);
  if (std::ssize(indices) > kMaxGalleryImages) {
    indices.erase(indices.begin() + kMaxGalleryImages / 2, indices.end() - kMaxGalleryImages / 2);
  }
  const Index worst_count = ceil_div(std::ssize(indices), 2);
  std::reverse(indices.begin() + worst_count, indices.end());

  const Evaluator& evaluator = *evaluation.evaluator;
  const Dataset& dataset = evaluator.ground_truth();
  const PredictionHandler& handler = get_prediction_handler(dataset);
  std::vector<std::string> figures(indices.size());
  parallel_for(std::ssize(indices), [&](Index i) {
    const ImageRecord& record = dataset.images[indices[i]];
    std::vector<Prediction> visible = predict_image(record);
    const double threshold = handler.get_score_threshold(visible, analysis.threshold);
    std::erase_if(visible, [&](const Prediction& item) { return item.score < threshold; });
    // Draw after resizing, so that the text of the labels stays legible.
    const auto [thumbnail, transform] =
        make_thumbnail(load_image(record), evaluator.get_thumbnail_crop(record, visible));
    const Overlay overlay =
        evaluator.make_overlay(record, visible, evaluation.scores, transform, thumbnail.size);
    figures[i] = fmt::format(
        "<figure>{}{}<figcaption>{}: {}</figcaption></figure>\n",
        html::render_image(draw_ground_truth(thumbnail, overlay.ground_truth, dataset.categories),
                           "Ground truth"),
        html::render_image(draw_predictions(thumbnail, overlay.predictions, dataset.categories),
                           "Predictions"),
        html::escape_text(record.file_name),
        html::escape_text(evaluator.format_caption(analysis.image_counts[indices[i]])));
  });
  return render_gallery("Worst validation images", std::span(figures).first(worst_count)) +
         render_gallery("Best validation images", std::span(figures).subspan(worst_count));
}

}  // namespace falconet
