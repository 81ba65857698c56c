#include "flags.h"

#include "falconet/core/base/files.h"
#include "falconet/core/base/text.h"
#include "falconet/core/kernels/simd/instruction_set.h"
#include "falconet/core/runtime/parallel.h"
#include "falconet/models/registry.h"
#include "falconet/train/checkpoint/migration.h"

namespace falconet::cli {

CLI::Option* add_setting(CLI::App& command, SettingTexts& settings, const std::string& flag,
                         const std::string& key, const std::string& type_name,
                         const std::string& help) {
  const auto store = [&settings, key](const std::string& value) { settings[key] = value; };
  return command.add_option_function<std::string>(flag, store, help)->type_name(type_name);
}

void add_set(CLI::App& command, SettingTexts& settings) {
  const auto store = [&settings](const std::vector<std::string>& assignments) {
    for (const std::string& assignment : assignments) {
      const size_t separator_index = assignment.find('=');
      require_setting(separator_index != std::string::npos,
                      "--set: expected KEY=VALUE, but got \"{}\"", assignment);
      settings[assignment.substr(0, separator_index)] = assignment.substr(separator_index + 1);
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--set", store, "Override a setting; `falconet info --model NAME` lists them")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

std::string get_model_help() { return "Model family: " + join_strings(get_family_names()); }

void add_model_flags(CLI::App& command, SettingTexts& settings) {
  add_setting(command, settings, "--model", "model", "NAME", get_model_help());
  add_setting(command, settings, "--preset", "preset", "NAME",
              "small (default; best accuracy per training minute), paper, or torchvision");
  add_setting(command, settings, "--backbone", "backbone.name", "NAME",
              "light, resnet18, resnet34, resnet50, resnet101, resnext50, resnext101 or darknet53");
  add_setting(command, settings, "--image-size", "input.size", "N",
              "Input size in pixels, of the side that input.fit selects");
}

void add_format_flag(CLI::App& command, SettingTexts& settings) {
  add_setting(command, settings, "--format", "data.format", "NAME",
              "Annotation format (default: detected from the files)");
}

void add_training_input_flags(CLI::App& command, SettingTexts& settings) {
  add_setting(command, settings, "--data", "data.train", "PATH",
              "Training dataset: the directory or file that the annotation tool exported");
  add_format_flag(command, settings);
  add_setting(command, settings, "--val", "data.val", "PATH",
              "Validation dataset (default: the dataset's validation split, or 20 % held out)");
  add_setting(command, settings, "--weights", "train.weights", "WEIGHTS",
              "Initial weights: a safetensors file, a Hugging Face name, or `none` (default: "
              "ImageNet weights, downloaded once)");
}

CLI::Option* add_config_flag(CLI::App& command, std::string& config_path) {
  return command
      .add_option("--config", config_path, "JSON file of settings, such as a run's config.json")
      ->type_name("FILE");
}

SettingLayers make_command_line_layers(const SettingTexts& overrides,
                                       const std::string& config_path) {
  SettingLayers layers;
  if (!config_path.empty()) {
    layers = make_saved_layers(SettingSource::config_file,
                               parse_settings(read_file(config_path), config_path));
  }
  layers.add(SettingSource::command_line, overrides);
  return layers;
}

void add_cpu_flags(CLI::App& command) {
  command
      .add_option_function<int>("--threads", set_thread_count,
                                "Thread count (default: all cores, up to the CPU quota)")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N")
      ->group("CPU");
  command
      .add_option_function<std::string>(
          "--instruction-set", use_instruction_set,
          "Restrict the SIMD kernels to one of " + join_strings(get_instruction_sets()))
      ->check(CLI::IsMember(get_instruction_sets()).description(""))
      ->type_name("NAME")
      ->group("CPU");
}

}  // namespace falconet::cli
