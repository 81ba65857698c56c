#include "falconet/train/checkpoint/checkpoint.h"

#include <nlohmann/json.hpp>

#include "falconet/core/kernels/reduce.h"
#include "falconet/data/io/input.h"

namespace falconet {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kCheckpointVersionKey = "falconet_checkpoint_version";

/// Calls visit(key, field) for each field that maps directly to a JSON value. The keys are part of
/// the file format.
template <class State, class Visit>
void for_each_field(State& state, const Visit& visit) {
  visit("status", state.loop.status);
  visit("steps", state.loop.step_count);
  visit("progress", state.loop.progress);
  visit("best_step", state.evaluation.best_step);
  visit("improved_step", state.evaluation.improved_step);
  visit("evaluated_step", state.evaluation.last_step);
  visit("evaluated_progress", state.evaluation.last_progress);
  visit("shown_score", state.evaluation.score_threshold);
  visit("validation_images", state.evaluation.image_count);
  visit("spent", state.phase_seconds);
  visit("evaluation_seconds", state.evaluation.last_seconds);
  visit("all_evaluations_seconds", state.evaluation.total_seconds);
  visit("review", state.evaluation.analysis_html);
}

std::optional<Scores> read_scores(const Json& state, const char* key, const Path& path) {
  if (!state.contains(key)) return std::nullopt;
  return with_error_context(path.string(), [&] { return parse_scores(state.at(key).dump()); });
}

}  // namespace

Checkpoint read_checkpoint(const Path& path) {
  TensorFile file = read_safetensors(path);
  require(file.metadata.contains(kCheckpointVersionKey), "{}: not a Falconet checkpoint",
          path.string());
  try {
    const auto version = Json::parse(file.metadata[kCheckpointVersionKey]).get<double>();
    require(version <= Checkpoint::kFormatVersion,
            "{}: the checkpoint has format version {}, but this Falconet reads up to {}; use a "
            "newer Falconet",
            path.string(), version, Checkpoint::kFormatVersion);
    const Json object = Json::parse(file.metadata["state"]);
    RunState state{.evaluation = {.best = read_scores(object, "best", path),
                                  .last = read_scores(object, "last", path)}};
    for_each_field(state, [&](const char* name, auto& field) { object.at(name).get_to(field); });
    require(state.loop.step_count >= 0 && state.evaluation.image_count >= 0 &&
                state.loop.status >= RunStatus::training &&
                state.loop.status <= RunStatus::early_stopped,
            "{}: the checkpoint metadata is corrupt", path.string());
    return {std::move(state), std::move(file.tensors)};
  } catch (const Json::exception& error) {
    fail("{}: the checkpoint metadata is corrupt: {}", path.string(), error.what());
  }
}

void write_checkpoint(const Path& path, const Checkpoint& checkpoint) {
  const RunState& state = checkpoint.state;
  Json object;
  for_each_field(state, [&](const char* name, const auto& field) { object[name] = field; });
  if (state.evaluation.best) object["best"] = Json::parse(state.evaluation.best->json());
  if (state.evaluation.last) object["last"] = Json::parse(state.evaluation.last->json());
  write_safetensors(path,
                    {checkpoint.tensors,
                     {{kCheckpointVersionKey, std::to_string(Checkpoint::kFormatVersion)},
                      {"state", object.dump(-1, ' ', false, Json::error_handler_t::replace)}}});
}

void save_model_if_finite(const Detector& detector, const Path& path, Index step) {
  // A running variance can overflow while the loss and the gradients are still finite.
  for (const auto& [name, tensor] : detector.model().tensors()) {
    require(
        std::isfinite(kernels::sum_of_squares(tensor)),
        "step {}: the run diverged: {} is not finite, so the model is not saved; try a lower --lr",
        step, name);
  }
  detector.save(path);
}

}  // namespace falconet
