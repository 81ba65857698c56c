// Parses the command line, and converts an exception to one message and an exit status.
#include <sstream>

#include "commands.h"
#include "export.h"
#include "falconet/core/base/settings.h"
#include "falconet/core/base/text.h"
#include "standard_streams.h"

namespace falconet::cli {
namespace {

/// Omits the Needs and Excludes lists from the help. An invalid combination has its own error.
struct ConciseHelpFormatter : CLI::Formatter {
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string text = Formatter::make_option_opts(option);
    return text.substr(0, std::min(text.find(" Needs:"), text.find(" Excludes:")));
  }
};

/// Lists the arguments that the innermost subcommand rejected, with a suggestion for the first.
std::string format_unexpected_arguments(const CLI::App& app) {
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
  std::vector<std::string> valid_names;
  for (const CLI::App* child : command->get_subcommands({})) {
    valid_names.push_back(child->get_name());
    for (const CLI::App* grandchild : child->get_subcommands({}))
      valid_names.push_back(child->get_name() + " " + grandchild->get_name());
  }
  for (const CLI::Option* option : command->get_options()) {
    for (const std::string& name : option->get_lnames()) valid_names.push_back("--" + name);
  }
  const std::vector<std::string> extras = app.remaining(true);
  const std::string suggestion =
      format_suggestion(extras.at(0).substr(0, extras[0].find('=')), valid_names);
  return "unexpected arguments: " + join_strings(extras, " ") +
         (suggestion.empty() ? "; see --help" : suggestion);
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Trains detection, instance segmentation, pose and grasp models on a CPU.",
               "falconet");
  app.formatter(std::make_shared<ConciseHelpFormatter>());
  app.set_version_flag("--version", FALCONET_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "`falconet COMMAND --help` describes a command. For a quick start, run `falconet demo`.");
  int status = kUsage;
  add_training_commands(app, status);
  add_prediction_commands(app, status);
  add_data_commands(app, status);
  add_gradcheck_command(app, status);
  add_info_command(app, status);
  add_export_command(app, status);

  app.add_subcommand("help")->group("")->callback([&] {
    app.clear();  // Otherwise CLI11 prints the help of `help` itself.
    throw CLI::CallForHelp();
  });

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) {
      std::ostringstream help;  // std::cout would bypass the stream filter.
      app.exit(error, help);
      fmt::print("{}", help.str());
      return kSuccess;
    }
    // A misspelled option is the likely cause of a missing one, so it is reported first.
    if (app.remaining_size(true) > 0) throw SettingError(format_unexpected_arguments(app));
    throw SettingError(fmt::format("{}; see --help", error.what()));
  }
  if (app.get_subcommands().empty()) std::fputs(app.help().c_str(), stderr);
  return status;
}

}  // namespace
}  // namespace falconet::cli

int main(int argc, char** argv) {
  using namespace falconet;
  try {
    cli::install_stream_filters();
    const int status = cli::parse_and_run(argc, argv);
    cli::require_output_written();
    return status;
  } catch (const std::bad_alloc&) {
    cli::write_unfiltered_error(
        "falconet: out of memory; close other programs or raise the memory limit, or for training "
        "lower --batch-size, --image-size or data.cache_mb\n");
    return cli::kFailure;
  } catch (const std::exception& error) {
    fmt::print(stderr, "falconet: {}\n", escape_control_characters(error.what()));
    return dynamic_cast<const SettingError*>(&error) != nullptr ? cli::kUsage : cli::kFailure;
  }
}
