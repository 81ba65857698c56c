// Tiny models and datasets for tests that train.
#pragma once

#include <falconet/falconet.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/common.h"

namespace falconet::testing {

inline Plan make_tiny_config(const std::string& model, SettingTexts settings = {}) {
  settings.insert({{"model", model}, {"train.weights", "none"}, {"train.batch_size", "2"}});
  settings.merge(SettingTexts(std::ranges::find(get_families(), model, &Family::name)->miniature));
  return Plan(settings);
}

/// Five training images, so that epoch boundaries fall inside batches.
inline Splits make_tiny_data(const Plan& plan) {
  const Task task = plan.blueprint.labels;
  return {generate_data(task, 5, 64, 1), generate_data(task, 3, 64, 2)};
}

/// A Mask R-CNN or other model that is larger than make_tiny_config()'s, for three steps.
inline SettingTexts make_small_settings(SettingTexts settings) {
  settings.insert({{"model", "mask-rcnn"},
                   {"train.weights", "none"},
                   {"train.steps", "3"},
                   {"input.size", "64"},
                   {"backbone.name", "light"},
                   {"backbone.width", "0.5"}});
  if (settings["model"] != "grasp") {
    settings.insert({{"fpn.channels", "16"},
                     {"rpn.channels", "16"},
                     {"box.width", "32"},
                     {"regions.samples", "8"},
                     {"rpn.test_after_nms", "10"}});
  }
  if (settings["model"] == "mask-rcnn") settings.emplace("mask.width", "16");
  return settings;
}

inline Splits make_small_data(Task task) {
  return {generate_data(task, 9, 64, 1), generate_data(task, 2, 64, 2)};
}

/// Trains a model of make_small_settings(), and returns the path of last.safetensors.
inline Path train_small_model(const Path& output_directory, const SettingTexts& settings) {
  const Plan plan(make_small_settings(settings));
  train(plan, make_small_data(plan.blueprint.labels), output_directory);
  return output_directory / "last.safetensors";
}

/// Requests a stop after `last_step`, and records the progress of each step.
struct StopAfter : TrainingObserver {
  explicit StopAfter(Index last_step) : last_step(last_step) {}
  void stepped(const StepRecord& step, double current_progress) override {
    step_count = step.step;
    progress.push_back(current_progress);
  }
  bool wants_to_stop() const override { return step_count >= last_step; }

  Index last_step;
  Index step_count = 0;
  std::vector<double> progress;
};

/// The rows of metrics.jsonl, without the timing fields.
inline std::vector<nlohmann::json> read_metrics(const Path& run_directory) {
  std::vector<nlohmann::json> rows;
  std::istringstream lines(read_file(run_directory / "metrics.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    rows.push_back(nlohmann::json::parse(line));
    rows.back().erase("step_seconds");
    rows.back().erase("elapsed_seconds");
  }
  return rows;
}

inline void check_same_results(const Path& a, const Path& b) {
  for (const char* file : {"last.safetensors", "best.safetensors"})
    CHECK_MESSAGE((read_file(a / file) == read_file(b / file)), std::string(file));
  CHECK((read_metrics(a) == read_metrics(b)));
}

}  // namespace falconet::testing
