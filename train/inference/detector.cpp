#include "falconet/train/inference/detector.h"

#include <nlohmann/json.hpp>

#include "falconet/core/kernels/reduce.h"
#include "falconet/data/io/input.h"
#include "falconet/data/transforms/preprocess.h"
#include "falconet/models/registry.h"
#include "falconet/train/checkpoint/migration.h"

namespace falconet {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kVersionKey = "falconet_format_version";

const std::string& get_metadata(const TensorFile& file, const std::string& key) {
  const auto entry = file.metadata.find(key);
  require(entry != file.metadata.end(),
          "not a Falconet model: the metadata has no key {}; a run's model file is "
          "best.safetensors",
          key);
  return entry->second;
}

Json serialize_category(const Category& category) {
  Json object{{"id", category.id}, {"name", category.name}};
  if (const auto& [names, edges, oks_sigmas] = category.skeleton; !names.empty())
    object["skeleton"] = {{"names", names}, {"limbs", edges}, {"spreads", oks_sigmas}};
  return object;
}

Category parse_category(const Json& object) {
  require(object.at("id").is_number_integer(), "a category id is not an integer");
  Category category{object.at("id").get<Index>(), object.at("name").get<std::string>()};
  if (!object.contains("skeleton")) return category;
  Skeleton& skeleton = category.skeleton;
  object.at("skeleton").at("names").get_to(skeleton.names);
  object.at("skeleton").at("limbs").get_to(skeleton.edges);
  object.at("skeleton").at("spreads").get_to(skeleton.oks_sigmas);
  const auto is_valid_edge = [&](const std::pair<int, int>& edge) {
    return std::min(edge.first, edge.second) >= 0 &&
           std::max(edge.first, edge.second) < std::ssize(skeleton.names);
  };
  require(skeleton.oks_sigmas.size() == skeleton.names.size() &&
              std::ranges::all_of(skeleton.edges, is_valid_edge),
          "the skeleton of {} is invalid: it must have one OKS sigma per keypoint, and edge "
          "indices below {}",
          category.name, skeleton.names.size());
  return category;
}

/// Calls `read`, and prefixes the message of any error with `path`.
template <class Read>
auto with_model_file_context(const Path& path, const Read& read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    fail("{}: malformed metadata: {}", path.string(), error.what());
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace

Detector::Detector(const SettingTexts& settings, std::vector<Category> categories,
                   std::uint64_t seed)
    : settings_(settings),
      blueprint_(resolve_model(settings_)),
      categories_(std::move(categories)),
      shown_score_(blueprint_.shown_score) {
  settings_.require_all_known();
  require(!categories_.empty(), "a model requires at least one class");
  Random random(seed);
  model_ = blueprint_.build(categories_, random);
  model_->set_training(false);
}

void Detector::set_shown_score(double threshold) {
  require(threshold >= 0 && threshold <= 1, "the score threshold is {}, but must be from 0 to 1",
          threshold);
  shown_score_ = threshold;
}

bool Detector::is_model_file(const TensorFile& file) { return file.metadata.contains(kVersionKey); }

SettingTexts Detector::read_settings(const TensorFile& file, const Path& path) {
  return with_model_file_context(path, [&] {
    const auto version = Json::parse(get_metadata(file, kVersionKey)).get<double>();
    require(version <= kFormatVersion,
            "the format version is {}, but at most {} is supported; use a newer Falconet", version,
            kFormatVersion);
    return migrate_settings(parse_settings(get_metadata(file, "settings"), "settings metadata"));
  });
}

Detector Detector::load(const Path& path) {
  require(!is_directory_path(path), "{}: expected a model file such as {}, but got a directory",
          path.string(), (path / "best.safetensors").string());
  require(!has_image_extension(path) && !has_extension(path, {".onnx"}),
          "{}: expected a model file such as a run's best.safetensors; on the command line, "
          "the model file comes first",
          path.string());
  const MappedTensors file(path);
  const SettingTexts settings = read_settings(file, path);
  return with_model_file_context(path, [&] {
    std::vector<Category> categories;
    for (const Json& category : Json::parse(get_metadata(file, "categories"))) {
      categories.push_back(parse_category(category));
    }
    for (const auto& [name, tensor] : file.tensors) {
      require(std::isfinite(kernels::sum_of_squares(tensor)), "the weight {} is not finite", name);
    }
    Detector detector(settings, std::move(categories));
    detector.model().load_state(file.tensors);
    detector.set_shown_score(Json::parse(get_metadata(file, "shown_score")).get<double>());
    return detector;
  });
}

void Detector::save(const Path& path) const {
  Json categories = Json::array();
  for (const Category& category : categories_) categories.push_back(serialize_category(category));
  write_safetensors(
      path, {model_->state(),
             {{kVersionKey, std::to_string(kFormatVersion)},
              {"settings", settings_.json()},
              {"shown_score", Json(shown_score_).dump()},
              {"categories", categories.dump(-1, ' ', false, Json::error_handler_t::replace)}}});
}

std::vector<Prediction> Detector::predict(const Scene& scene, double min_score) const {
  Batch input = make_input(scene, blueprint_.preprocessing);
  input.min_score = min_score;
  std::vector<Detection> detections = std::move(model_->detect(input).front());
  std::erase_if(detections,
                [&](const Detection& detection) { return detection.score < min_score; });
  return to_original_coordinates(detections, input.samples.front(), scene.original_size());
}

}  // namespace falconet
