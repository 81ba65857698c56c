#include "falconet/train/engine/hooks/metrics_hook.h"

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

namespace falconet {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kLossTermPrefix = "loss_";

void add_to_history(const Json& row, MetricHistory& history) {
  const auto step = row.at("step").get<double>();
  if (!row.contains("loss")) {
    for (const auto& [name, value] : list_summary_metrics(parse_scores(row.dump())))
      history.validation_metrics[name].add({step, value});
    return;
  }
  for (const auto& [key, value] : row.items()) {
    const Point point{step, value.is_number() ? value.get<double>() : 0};
    if (key == "loss") history.loss.add(point);
    if (key == "lr") history.learning_rate.add(point);
    if (key.starts_with(kLossTermPrefix))
      history.loss_terms[key.substr(kLossTermPrefix.size())].add(point);
  }
}

}  // namespace

MetricsHook::MetricsHook(const RunContext& context, Index last_evaluation_step)
    : context_(context) {
  const Path path = context.directory.metrics();
  std::ifstream existing_file(path);
  std::uintmax_t valid_bytes = 0;
  for (std::string line; std::getline(existing_file, line) && !existing_file.eof();) {
    const Json row = Json::parse(line, nullptr, false);
    if (!row.contains("step") || !row.at("step").is_number()) break;  // Truncated by a crash.
    if (row.at("step") > (row.contains("loss") ? context.loop.step_count : last_evaluation_step))
      break;
    add_to_history(row, history_);
    if (row.contains("loss")) loss_trend_.add_step(row.at("loss"), row.value("positives", 0));
    valid_bytes += line.size() + 1;
  }
  file_.open(path, std::ios::app);
  if (!file_) fail("{}: cannot write: {}", path.string(), std::strerror(errno));
  std::filesystem::resize_file(path, valid_bytes);
}

void MetricsHook::after_step(const StepRecord& record) {
  Json row{{"step", record.step}, {"epoch", record.epoch}, {"loss", record.loss}};
  for (const auto& [name, value] : record.terms) row[std::string(kLossTermPrefix) + name] = value;
  row.update(
      {{"lr", record.lr}, {"step_seconds", record.step_seconds}, {"positives", record.positives}});
  write_row(row.dump());
  add_to_history(row, history_);
  loss_trend_.add_step(record.loss, record.positives);
  context_.observer.stepped(record, context_.loop.progress);
  context_.timer.record_lap(Phase::report);
}

void MetricsHook::log_evaluation(const Scores& scores) {
  Json row{{"step", context_.loop.step_count},
           {"elapsed_seconds", context_.timer.get_elapsed_seconds()}};
  row.update(Json::parse(scores.json()));
  write_row(row.dump());
  add_to_history(row, history_);
}

void MetricsHook::write_row(std::string_view row) {
  file_ << row << '\n' << std::flush;
  if (file_) return;
  const char* reason = std::strerror(errno);
  fail("{}: cannot write: {}", context_.directory.metrics().string(), reason);
}

}  // namespace falconet
