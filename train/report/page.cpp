#include "falconet/train/report/page.h"

#include <ranges>

#include "falconet/train/engine/setup.h"
#include "falconet/train/report/html.h"

namespace falconet {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr size_t kMaxListedProblems = 500;

constexpr std::string_view kPageHead = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --faint: #8883; --quiet: #737980 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1200px; margin: 2em auto; padding: 0 1em }
h1 { margin-bottom: .2em }
h2 { margin: 1.6em 0 0; padding-top: .6em; border-top: 1px solid var(--faint); font-size: 1.25em }
h3 { margin: 0; font-size: 1em }
h3, figcaption, td { overflow-wrap: anywhere }
td:first-child { min-width: 9em }
.note { color: var(--quiet); margin: .2em 0 1em }
figure { margin: 0 }
figcaption { font-size: .87em }
figcaption span { display: inline-block; margin-right: .8em }
figcaption i { display: inline-block; width: 1em; height: 3px; margin: 0 .3em 3px 0 }
.charts, .pictures { display: grid; gap: 1.2em 2em }
.charts { grid-template-columns: repeat(auto-fill, minmax(270px, 1fr)) }
.pictures { grid-template-columns: repeat(auto-fill, minmax(min(100%, 460px), 1fr)) }
img { max-width: calc(50% - 4px); margin-right: 4px }
svg text { font-size: 11px; fill: var(--quiet); text-anchor: middle }
svg .y { text-anchor: end; dominant-baseline: middle }
svg .grid { stroke: var(--faint) }
svg .mark { stroke: var(--quiet); stroke-dasharray: 4 3 }
polyline { fill: none; stroke-width: 1.7; stroke-linejoin: round }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .15em 1.4em .15em 0 }
.wide { overflow-x: auto }
.matrix th { font-weight: normal; padding: .3em .6em; text-align: right; vertical-align: bottom }
.matrix td { border: 1px solid var(--faint); padding: .3em .6em; text-align: center }
.many span { writing-mode: vertical-rl; transform: rotate(180deg) }
.bar { display: inline-block; height: .8em; background: #0072b2 }
summary { cursor: pointer }
</style>
)";

std::string format_duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.1f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

double sum_seconds(const PhaseSeconds& seconds) {
  return std::reduce(seconds.begin(), seconds.end());
}

std::string format_status(const Plan& plan, const LoopState& loop) {
  if (loop.status == RunStatus::finished) return "Finished";
  if (loop.status == RunStatus::early_stopped) {
    return fmt::format("Stopped early, after {} epochs without improvement",
                       plan.early_stopping.patience.value);
  }
  return fmt::format(
      "{} at {:.0f} %",
      loop.status == RunStatus::stopped ? "Stopped (train --resume continues)" : "Training",
      100 * loop.progress);
}

std::string render_run_summary(const Plan& plan, const Splits& data, const RunState& state) {
  const auto& [loop, evaluation, phase_seconds] = state;
  Rows rows{{"Status", format_status(plan, loop)},
            {"Length",
             fmt::format("{} steps, {:.1f} epochs, {}", loop.step_count,
                         plan.convert_steps_to_epochs(loop.step_count, data.train.images.size()),
                         format_duration(sum_seconds(phase_seconds)))}};
  if (const std::string notice = format_short_run_notice(plan, data.train, loop.step_count);
      loop.status == RunStatus::finished && !notice.empty())
    rows.push_back({"", notice + " A longer run will most likely score higher."});
  if (evaluation.best) {
    rows.push_back(
        {"Best", fmt::format("{}, at step {}", evaluation.best->summary(), evaluation.best_step)});
  }
  if (evaluation.last && evaluation.last_step != evaluation.best_step) {
    rows.push_back({"Latest", fmt::format("{}, at step {}", evaluation.last->summary(),
                                          evaluation.last_step)});
  }
  std::string images = fmt::format("{} for training, {} for validation{}", data.train.images.size(),
                                   data.val.images.size(), data.held_out ? " (held out)" : "");
  if (evaluation.image_count > 0 && evaluation.image_count < std::ssize(data.val.images))
    images +=
        fmt::format(", of which {} are evaluated to fit the time limit", evaluation.image_count);
  rows.push_back({"Dataset", plan.data.empty() ? "In memory" : plan.data});
  if (!data.train.format.empty()) rows.push_back({"Format", data.train.format});
  rows.push_back({"Images", images});
  rows.push_back({"Classes", std::to_string(data.train.categories.size())});
  return html::render_table({}, rows);
}

std::string render_glossary() {
  return "<details><summary>Glossary</summary>" +
         html::render_table(
             {},
             {{"IoU",
               "Intersection over union: the area that two shapes share, divided by the area that "
               "they cover together. Keypoints use object keypoint similarity (OKS) instead."},
              {"Precision", "The fraction of the predictions that are true positives."},
              {"Recall", "The fraction of the ground-truth instances that are detected."},
              {"F1", "The harmonic mean of precision and recall."},
              {"AP50",
               "Precision averaged over recall, at an IoU threshold of 0.5 (mAP50). Above 0.9, "
               "nearly every instance is detected, with few false positives."},
              {"AP",
               "Average precision, averaged over IoU thresholds from 0.5 to 0.95 (mAP), so it also "
               "measures localization. Annotations are seldom precise enough for more than 0.8."},
              {"Loss terms",
               "The quantities that training minimizes. An R-CNN's rpn_ terms train its region "
               "proposal network. Its box loss can rise at first, as more proposals become "
               "foreground."}}) +
         "</details>\n";
}

/// The y-axis range ignores the first 5 % of the points, so that an early spike of the loss does
/// not flatten the rest.
html::Chart make_step_chart(std::string title, const std::map<std::string, Curve>& curves,
                            Index step_count) {
  html::Chart chart{std::move(title), "step", {}, static_cast<double>(step_count), 0};
  for (const auto& [name, curve] : curves) {
    const std::vector<Point>& points = curve.points();
    chart.series.push_back({name, points});
    for (const Point& point : std::span(points).subspan(points.size() / 20))
      chart.y_max = std::max(chart.y_max, 1.15 * point.y);
  }
  return chart;
}

std::string render_training_curves(const RunState& state, const MetricHistory& history) {
  const Index step_count = state.loop.step_count;
  const bool has_evaluation = state.evaluation.best.has_value();
  std::string charts =
      html::render_chart(make_step_chart("Loss", {{"", history.loss}}, step_count)) +
      html::render_chart(make_step_chart("Loss terms", history.loss_terms, step_count));
  if (has_evaluation) {
    html::Chart metrics =
        make_step_chart("Validation metrics", history.validation_metrics, step_count);
    metrics.y_max = std::min(metrics.y_max, 1.0);
    metrics.marker_x = static_cast<double>(state.evaluation.best_step);
    charts += html::render_chart(metrics);
  }
  charts += html::render_chart(
      make_step_chart("Learning rate", {{"", history.learning_rate}}, step_count));
  return html::render_section(
      "Curves",
      has_evaluation ? "The dashed line marks the best weights, which the next sections analyze."
                     : "There has been no evaluation yet.",
      "<div class=charts>" + charts + "</div>");
}

std::string render_data_problems(const Splits& data) {
  Rows rows;
  for (const Dataset* split : {&data.train, &data.val}) {
    for (const auto& [file, message] : split->problems) {
      if (rows.size() < kMaxListedProblems) rows.push_back({file.string(), message});
    }
  }
  const size_t count = data.train.problems.size() + data.val.problems.size();
  if (count == 0) return html::render_section("Data problems", "None were found.", "");
  return html::render_section(
      "Data problems",
      count > rows.size() ? fmt::format("These are the first {} of {}.", rows.size(), count)
                          : fmt::format("Count: {}.", count),
      fmt::format("<details{}><summary>List</summary>{}</details>", count <= 20 ? " open" : "",
                  html::render_table({}, rows)));
}

std::string render_phase_times(const PhaseSeconds& phase_seconds) {
  std::string rows;
  for (const auto [name, seconds] : std::views::zip(kPhaseNames, phase_seconds)) {
    if (seconds <= 0) continue;
    const double percent = 100 * seconds / sum_seconds(phase_seconds);
    rows += fmt::format(
        R"(<tr><td>{}</td><td>{}</td><td>{:.1f} %</td><td><i class=bar style="width:{:.0f}px"></i>)"
        "</td></tr>\n",
        name, format_duration(seconds), percent, 3 * percent);
  }
  return html::render_section(
      "Time by phase", "Wall-clock time, excluding downloads and steps that were lost in a crash.",
      "<table>" + rows + "</table>");
}

std::string render_configuration(const Settings& settings) {
  Rows rows;
  for (const Settings::Entry& entry : settings.entries())
    rows.push_back(
        {entry.key, entry.text(), std::string(get_source_name(entry.source)), entry.help});
  return html::render_section(
      "Configuration", "The values in config.json, and the source of each.",
      html::render_table({"Setting", "Value", "Source", "Description"}, rows));
}

}  // namespace

std::string render_report(const Plan& plan, const Splits& data, const RunState& state,
                          const MetricHistory& history) {
  const std::string title =
      html::escape_text(fmt::format("{} ({})", plan.model.at("model"), plan.model.at("preset")));
  const bool is_training = state.loop.status == RunStatus::training;
  return fmt::format("{0}{1}<title>{2} - Falconet</title></head>\n<body><h1>{2}</h1>\n", kPageHead,
                     is_training ? R"(<meta http-equiv="refresh" content="30">)" : "", title) +
         render_run_summary(plan, data, state) + render_glossary() +
         render_training_curves(state, history) + state.evaluation.analysis_html +
         render_data_problems(data) + render_phase_times(state.phase_seconds) +
         render_configuration(plan.get_settings()) + "</body></html>\n";
}

}  // namespace falconet
