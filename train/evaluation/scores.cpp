#include "falconet/train/evaluation/scores.h"

#include <nlohmann/json.hpp>

#include "falconet/core/base/text.h"

namespace falconet {
namespace {

using Json = nlohmann::ordered_json;
using NamedMetrics = std::vector<std::pair<std::string, double>>;

struct ScoreField {
  const char* json_key;
  const char* name;
  const char* table_title = "";
  IouKind kind = IouKind::box;
};

/// Calls visit(field, value) for each field of `scores`, in ascending priority as primary metric.
void for_each_score_field(auto& scores, const auto& visit) {
  visit(ScoreField{"bbox", "box", "Boxes", IouKind::box}, scores.bbox);
  visit(ScoreField{"segm", "mask", "Masks", IouKind::mask}, scores.segm);
  visit(ScoreField{"keypoints", "keypoint", "Keypoints", IouKind::keypoints}, scores.keypoints);
  visit(ScoreField{"grasp", "grasp"}, scores.grasp);
}

std::string format_detection_limit(const CocoScores& scores) {
  if (!scores.max_detections) return "";
  return fmt::format(", at most {} detections per image and class", *scores.max_detections);
}

// Each function below has one overload for an accuracy and one for COCO metrics.

double get_primary_value(double accuracy) { return accuracy; }
double get_primary_value(const CocoScores& scores) { return scores.ap.value_or(0); }

NamedMetrics get_summary_values(double accuracy) { return {{"accuracy", accuracy}}; }

NamedMetrics get_summary_values(const CocoScores& scores) {
  return {{"AP", scores.ap.value_or(0)}, {"AP50", scores.ap50.value_or(0)}};
}

std::string format_summary(const ScoreField& field, double accuracy) {
  return fmt::format("{} accuracy {:.3f}", field.name, accuracy);
}

std::string format_summary(const ScoreField& field, const CocoScores& scores) {
  return fmt::format("{} AP {:.3f} (AP50 {:.3f}{})", field.name, scores.ap.value_or(0),
                     scores.ap50.value_or(0), format_detection_limit(scores));
}

std::string format_table(const ScoreField& field, double accuracy) {
  return format_summary(field, accuracy) + "\n";
}

std::string format_table(const ScoreField& field, const CocoScores& scores) {
  std::string text = fmt::format("{}{}\n", field.table_title, format_detection_limit(scores));
  for (const auto& [name, metric] : get_metrics(scores.kind)) {
    const std::optional<double>& value = scores.*metric;
    text += fmt::format("  {:<10} {}\n", name, value ? fmt::format("{:.4f}", *value) : "-");
  }
  text += fmt::format("  {:>6} {:>6}  class\n", "ap", "ap50");
  for (const ClassScores& row : scores.per_class) {
    text +=
        fmt::format("  {:.4f} {:.4f}  {}\n", row.ap, row.ap50, escape_control_characters(row.name));
  }
  return text;
}

Json serialize_value(double accuracy) { return {{"accuracy", accuracy}}; }

Json serialize_value(const CocoScores& scores) {
  Json object;
  for (const auto& [name, metric] : get_metrics(scores.kind)) {
    const std::optional<double>& value = scores.*metric;
    object[name] = value ? Json(*value) : Json();
  }
  if (scores.max_detections) object["max_detections"] = *scores.max_detections;
  object["per_class"] = Json::object();
  for (const ClassScores& row : scores.per_class) {
    object["per_class"][row.name] = {{"ap", row.ap}, {"ap50", row.ap50}};
  }
  return object;
}

void parse_value(const Json& object, const ScoreField& /*field*/, std::optional<double>& accuracy) {
  accuracy = object.at("accuracy").get<double>();
}

void parse_value(const Json& object, const ScoreField& field, std::optional<CocoScores>& scores) {
  scores = CocoScores{.kind = field.kind};
  for (const auto& [name, metric] : get_metrics(field.kind)) {
    const Json& value = object.at(std::string(name));
    if (!value.is_null()) (*scores).*metric = value.get<double>();
  }
  if (object.contains("max_detections"))
    scores->max_detections = object.at("max_detections").get<int>();
  for (const auto& [name, row] : object.at("per_class").items()) {
    scores->per_class.push_back({name, row.at("ap").get<double>(), row.at("ap50").get<double>()});
  }
}

}  // namespace

double Scores::headline() const {
  double primary_metric = 0;
  for_each_score_field(*this, [&](const ScoreField& /*field*/, const auto& value) {
    if (value) primary_metric = get_primary_value(*value);
  });
  return primary_metric;
}

std::string Scores::summary() const {
  std::string line;
  for_each_score_field(*this, [&](const ScoreField& field, const auto& value) {
    if (value) line += (line.empty() ? "" : ", ") + format_summary(field, *value);
  });
  return line;
}

std::string Scores::json() const {
  Json object = Json::object();
  for_each_score_field(*this, [&](const ScoreField& field, const auto& value) {
    if (value) object[field.json_key] = serialize_value(*value);
  });
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

NamedMetrics list_summary_metrics(const Scores& scores) {
  NamedMetrics metrics;
  for_each_score_field(scores, [&](const ScoreField& field, const auto& value) {
    if (!value) return;
    for (const auto& [name, metric] : get_summary_values(*value)) {
      metrics.emplace_back(fmt::format("{} {}", field.name, name), metric);
    }
  });
  return metrics;
}

std::string format_score_tables(const Scores& scores) {
  std::string text;
  for_each_score_field(scores, [&](const ScoreField& field, const auto& value) {
    if (value) text += format_table(field, *value);
  });
  return text;
}

Scores parse_scores(std::string_view json) try {
  const Json object = Json::parse(json);
  Scores scores;
  for_each_score_field(scores, [&](const ScoreField& field, auto& value) {
    if (object.contains(field.json_key)) parse_value(object.at(field.json_key), field, value);
  });
  return scores;
} catch (const Json::exception& error) {
  fail("malformed scores: {}", error.what());
}

}  // namespace falconet
