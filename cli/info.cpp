// `falconet info`.
#include <nlohmann/json.hpp>

#include "commands.h"
#include "console.h"
#include "falconet/core/base/text.h"
#include "falconet/core/kernels/simd/instruction_set.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/data/io/input.h"
#include "falconet/models/registry.h"
#include "falconet/train/checkpoint/migration.h"
#include "falconet/train/engine/setup.h"
#include "falconet/train/tools/layer_summary.h"
#include "flags.h"

namespace falconet::cli {
namespace {

struct InfoArguments {
  std::string path;
  SettingTexts settings;
  std::string config_path;
  bool settings_only = false;
  bool json = false;
};

struct ModelInfo {
  Settings settings;
  std::vector<LayerSummary> layers;  ///< Empty if they are not shown.
  std::vector<Category> classes;     ///< Empty without a model file or a dataset.
};

void add_options(CLI::App& command, InfoArguments& info) {
  command.add_option("file", info.path, "Model file or run directory")->type_name("PATH");
  add_model_flags(command, info.settings);
  add_training_input_flags(command, info.settings);
  add_config_flag(command, info.config_path);
  add_set(command, info.settings);
  command.add_flag("--settings-only", info.settings_only, "Omit the table of layers");
  command.add_flag("--json", info.json, "Print one JSON object");
}

ModelInfo inspect_saved_path(const InfoArguments& arguments) {
  require_setting(arguments.settings.empty() && arguments.config_path.empty(),
                  "info takes either a path or settings such as --model, but not both");
  if (is_directory_path(arguments.path))
    return {read_saved_run(arguments.path).plan.get_settings()};
  const Detector detector = Detector::load(arguments.path);
  const MappedTensors file(arguments.path);
  Settings settings(make_saved_layers(
      SettingSource::model_file, parse_settings(file.metadata.at("settings"), arguments.path)));
  resolve_model(settings);
  ModelInfo info{.settings = std::move(settings), .classes = detector.categories()};
  if (!arguments.settings_only) info.layers = summarise_layers(detector);
  return info;
}

ModelInfo inspect_plan(const InfoArguments& arguments) {
  const Plan plan(make_command_line_layers(arguments.settings, arguments.config_path));
  if (arguments.settings.contains("data.train")) {
    ProgressBar progress_bar;
    const Setup setup = set_up(plan, plan.read_data(), progress_bar);
    ModelInfo info{.settings = setup.plan.get_settings(), .classes = setup.detector.categories()};
    if (!arguments.settings_only) info.layers = summarise_layers(setup.detector);
    return info;
  }
  ModelInfo info{plan.get_settings()};
  if (!arguments.settings_only)
    info.layers = summarise_layers(Detector(plan.model, {{1, "object", get_coco_skeleton()}}));
  return info;
}

void print_layers(const std::vector<LayerSummary>& layers) {
  fmt::print("{:<46} {:<22} {:>11} {:>10}\n", "Layer", "Weight", "Parameters", "MFLOP");
  LayerSummary total{"Total, for one square image"};
  const auto print_layer = [](const LayerSummary& layer, std::string_view shape) {
    fmt::print("{:<46} {:<22} {:>11} {:>10.1f}\n", layer.name, shape, layer.parameters,
               layer.flops / 1e6);
  };
  for (const LayerSummary& layer : layers) {
    print_layer(layer, layer.weight.text());
    total.parameters += layer.parameters;
    total.flops += layer.flops;
  }
  print_layer(total, "");
}

void print_model_text(const ModelInfo& info) {
  if (!info.layers.empty()) {
    print_layers(info.layers);
    fmt::print("\n");
  }
  if (!info.classes.empty()) {
    fmt::print("Classes\n");
    for (const Category& category : info.classes)
      fmt::print("  {:>4} {}\n", category.id, escape_control_characters(category.name));
    fmt::print("\n");
  }
  fmt::print("{:<48} {:<16} {}\n", "Settings", "Source", "Description");
  for (const Settings::Entry& entry : info.settings.entries()) {
    fmt::print("  {:<46} {:<16} {}{}\n", entry.key + "=" + entry.text(),
               get_source_name(entry.source), entry.help,
               entry.choices.empty() ? "" : " (" + join_strings(entry.choices) + ")");
  }
}

void print_json_value(const nlohmann::ordered_json& value) {
  fmt::print("{}\n", value.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

void print_model_json(const ModelInfo& info) {
  nlohmann::ordered_json object;
  for (const LayerSummary& layer : info.layers) {
    object["layers"].push_back({{"name", layer.name},
                                {"shape", std::vector(layer.weight.begin(), layer.weight.end())},
                                {"parameters", layer.parameters},
                                {"flops", layer.flops}});
  }
  for (const Category& category : info.classes)
    object["classes"].push_back({{"id", category.id}, {"name", category.name}});
  for (const Settings::Entry& entry : info.settings.entries()) {
    nlohmann::ordered_json& setting = object["settings"][entry.key];
    std::visit([&](const auto& value) { setting["value"] = value; }, entry.value);
    setting["source"] = get_source_name(entry.source);
    setting["help"] = entry.help;
    if (entry.limits) setting["range"] = {entry.limits->low, entry.limits->high};
    if (!entry.choices.empty()) setting["choices"] = entry.choices;
  }
  print_json_value(object);
}

void print_system_info(bool as_json) {
  if (!as_json) {
    fmt::print("Falconet {}\nInstruction set: {} (this CPU supports {})\nThreads: {}\nModels: {}\n",
               FALCONET_VERSION, get_instruction_set(), join_strings(get_instruction_sets()),
               get_thread_count(), join_strings(get_family_names()));
    return;
  }
  nlohmann::ordered_json object{{"version", FALCONET_VERSION},
                                {"instruction_set", get_instruction_set()},
                                {"instruction_sets", get_instruction_sets()},
                                {"threads", get_thread_count()}};
  for (const Family& family : get_families())
    object["models"][family.name]["presets"] = family.presets;
  print_json_value(object);
}

int run_command(const InfoArguments& arguments) {
  if (arguments.path.empty() && arguments.settings.empty() && arguments.config_path.empty()) {
    print_system_info(arguments.json);
    return kSuccess;
  }
  const ModelInfo info =
      arguments.path.empty() ? inspect_plan(arguments) : inspect_saved_path(arguments);
  if (arguments.json) {
    print_model_json(info);
    return kSuccess;
  }
  print_model_text(info);
  if (arguments.path.empty() && !arguments.settings.contains("data.train"))
    fmt::print("\nAdd --data to apply the defaults from the dataset and the initial weights.\n");
  return kSuccess;
}

}  // namespace

void add_info_command(CLI::App& app, int& status) {
  add_command<InfoArguments>(
      app, "info", "Show the CPU's features, or a model's layers and settings with their sources",
      status);
}

}  // namespace falconet::cli
