#pragma once

#include <CLI/CLI.hpp>

namespace falconet::cli {

void add_export_command(CLI::App& app, int& status);

}  // namespace falconet::cli
