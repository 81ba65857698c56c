// Options that several subcommands share.
#pragma once

#include <CLI/CLI.hpp>

#include "falconet/core/base/settings.h"

namespace falconet::cli {

/// Adds `flag` as a shorthand for `--set key=VALUE`. `type_name` is the value's placeholder in the
/// help.
CLI::Option* add_setting(CLI::App& command, SettingTexts& settings, const std::string& flag,
                         const std::string& key, const std::string& type_name,
                         const std::string& help);

void add_set(CLI::App& command, SettingTexts& settings);
void add_format_flag(CLI::App& command, SettingTexts& settings);
void add_model_flags(CLI::App& command, SettingTexts& settings);
void add_cpu_flags(CLI::App& command);
CLI::Option* add_config_flag(CLI::App& command, std::string& config_path);
/// Adds --data, --format, --val and --weights.
void add_training_input_flags(CLI::App& command, SettingTexts& settings);

std::string get_model_help();

/// The `command line` layer with `overrides`, above the layer of `config_path` unless it is empty.
SettingLayers make_command_line_layers(const SettingTexts& overrides,
                                       const std::string& config_path = "");

/// Adds a subcommand. Overloads for `Arguments` define it: add_options(command, arguments)
/// adds the options, and run_command(arguments) executes it and returns the exit code, which is
/// stored in `status`.
template <class Arguments>
void add_command(CLI::App& app, const std::string& name, const std::string& help, int& status) {
  CLI::App& command = *app.add_subcommand(name, help);
  const auto arguments = std::make_shared<Arguments>();
  command.callback([arguments, &status] { status = run_command(*arguments); });
  add_options(command, *arguments);
  add_cpu_flags(command);
}

}  // namespace falconet::cli
