// Each function registers subcommands. The subcommand that runs writes its exit code to `status`.
#pragma once

#include <CLI/CLI.hpp>

namespace falconet::cli {

constexpr int kSuccess = 0;
constexpr int kFailure = 1;
constexpr int kUsage = 2;

void add_training_commands(CLI::App& app, int& status);
void add_prediction_commands(CLI::App& app, int& status);
void add_data_commands(CLI::App& app, int& status);
void add_gradcheck_command(CLI::App& app, int& status);
void add_info_command(CLI::App& app, int& status);

}  // namespace falconet::cli
