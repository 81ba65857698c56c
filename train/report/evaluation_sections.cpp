#include "falconet/train/report/evaluation_sections.h"

#include <numeric>
#include <ranges>

#include "falconet/train/evaluation/evaluator.h"
#include "falconet/train/report/html.h"

namespace falconet {
namespace {

constexpr std::size_t kMaxClassCharts = 100;
constexpr std::size_t kMaxMatrixClasses = 20;
constexpr int kOtherClassesLabel = -2;

std::string render_threshold_section(const ErrorAnalysis& analysis, const ReportText& text) {
  html::Series f1{"F1"}, precision{"precision"}, recall{"recall"};
  for (const auto& [threshold, counts] : subsample_operating_points(analysis.operating_points)) {
    f1.points.push_back({threshold, counts.f1()});
    precision.points.push_back({threshold, counts.precision()});
    recall.points.push_back({threshold, counts.recall()});
  }
  const html::Chart chart{.title = "By threshold",
                          .x_label = "score threshold",
                          .series = {f1, precision, recall},
                          .marker_x = analysis.threshold};
  const DetectionCounts& counts = analysis.total_counts;
  const std::string summary_table =
      html::render_table({}, {{"Threshold", fmt::format("{:.3f}", analysis.threshold)},
                              {"F1", fmt::format("{:.3f}", counts.f1())},
                              {"Precision", fmt::format("{:.3f}", counts.precision())},
                              {"Recall", fmt::format("{:.3f}", counts.recall())},
                              {"True positives", std::to_string(counts.true_positives)},
                              {"False positives", std::to_string(counts.false_positives)},
                              {"False negatives", std::to_string(counts.false_negatives())}});
  return html::render_section(
      "Score threshold",
      fmt::format("{} It is saved with the model as the default for predict --min-score. {}",
                  counts.true_positives > 0
                      ? "This threshold has the best F1 on the validation set."
                      : "There are no true positives, so this is the model's default threshold.",
                  text.match_criterion),
      fmt::format("<div class=charts>{}<div>{}</div></div>", html::render_chart(chart),
                  summary_table));
}

std::string render_precision_recall_section(std::vector<PrecisionRecallCurve> curves,
                                            const ReportText& text) {
  std::vector<html::Chart> charts;
  for (auto& [class_name, legend, points] : curves) {
    auto chart = std::ranges::find(charts, class_name, &html::Chart::title);
    if (chart == charts.end()) chart = charts.insert(chart, {class_name, "recall"});
    chart->series.push_back({std::move(legend), std::move(points)});
  }
  std::string note = text.precision_recall_note;
  if (charts.size() > kMaxClassCharts) {
    note += fmt::format(" These are the first {} of {} classes; metrics.jsonl has the AP of all.",
                        kMaxClassCharts, charts.size());
    charts.resize(kMaxClassCharts);
  }
  std::string body;
  for (const html::Chart& chart : charts) body += html::render_chart(chart);
  return html::render_section("Precision and recall by class", note,
                              "<div class=charts>" + body + "</div>");
}

/// The labels of the matrix's rows and columns: the most frequent classes in label order, then
/// kOtherClassesLabel if there are more classes, then kBackgroundLabel.
std::vector<int> select_matrix_labels(const ConfusionMatrix& matrix) {
  std::map<int, Index> frequencies;
  for (const auto& [label_pair, count] : matrix) {
    for (const int label : {label_pair.first, label_pair.second}) frequencies[label] += count;
  }
  frequencies.erase(kBackgroundLabel);
  std::vector labels(std::from_range, std::views::keys(frequencies));
  if (labels.size() > kMaxMatrixClasses) {
    std::ranges::stable_sort(labels, std::greater{}, [&](int label) { return frequencies[label]; });
    labels.resize(kMaxMatrixClasses);
    std::ranges::sort(labels);
    labels.push_back(kOtherClassesLabel);
  }
  labels.push_back(kBackgroundLabel);
  return labels;
}

std::string render_confusion_section(const ConfusionMatrix& matrix,
                                     const std::vector<Category>& categories,
                                     const ReportText& text) {
  const std::vector<int> labels = select_matrix_labels(matrix);
  const auto get_index = [&](int label) {
    const auto entry = std::ranges::find(labels, label);
    const Index other_classes_index = std::ssize(labels) - 2;
    return entry != labels.end() ? entry - labels.begin() : other_classes_index;
  };
  std::vector counts(labels.size(), std::vector<Index>(labels.size()));
  for (const auto& [label_pair, count] : matrix) {
    counts[get_index(label_pair.first)][get_index(label_pair.second)] += count;
  }
  const auto render_name = [&](int label) -> std::string {
    if (label >= 0) return html::escape_text(categories.at(label).name);
    return label == kOtherClassesLabel ? "<em>other classes</em>" : "<em>background</em>";
  };

  std::string body = fmt::format(
      "<table class='matrix {}'><tr><th>ground truth &darr; &nbsp; predicted &rarr;</th>",
      labels.size() > 6 ? "many" : "few");
  for (const int label : labels)
    body += fmt::format("<th><span>{}</span></th>", render_name(label));
  for (const auto& [row, row_counts] : std::views::enumerate(counts)) {
    body += fmt::format("</tr>\n<tr><th>{}</th>", render_name(labels[row]));
    const auto row_total = static_cast<double>(std::reduce(row_counts.begin(), row_counts.end()));
    for (const auto& [column, count] : std::views::enumerate(row_counts)) {
      body += count == 0 ? "<td></td>"
                         : fmt::format("<td style='background:rgb({}/{:.2f})'>{}</td>",
                                       row == column ? "0 158 115" : "213 94 0",
                                       0.08 + 0.5 * static_cast<double>(count) / row_total, count);
    }
  }
  return html::render_section("Confusion matrix",
                              "Counted at the score threshold above. " + text.confusion_matrix_note,
                              "<div class=wide>" + body + "</tr></table></div>");
}

}  // namespace

std::string render_evaluation_sections(const Evaluation& evaluation,
                                       const ImagePredictor& predict_image) {
  const auto& [evaluator, scores, analysis, skipped_images] = evaluation;
  const ReportText text = evaluator->get_report_text();
  return render_threshold_section(analysis, text) +
         render_precision_recall_section(evaluator->get_precision_recall_curves(scores, analysis),
                                         text) +
         render_confusion_section(analysis.confusion_matrix, evaluator->ground_truth().categories,
                                  text) +
         render_gallery_sections(evaluation, predict_image);
}

std::string render_evaluation_sections(const Evaluation& evaluation, const Detector& detector) {
  return render_evaluation_sections(evaluation, [&](const ImageRecord& record) {
    return detector.predict(load_scene(record, detector.blueprint().preprocessing));
  });
}

}  // namespace falconet
