// `falconet gradcheck`.
#include <nlohmann/json.hpp>

#include "commands.h"
#include "falconet/train/tools/self_check.h"
#include "flags.h"

namespace falconet::cli {
namespace {

struct GradcheckArguments {
  std::string filter;
  bool json = false;
};

void add_options(CLI::App& command, GradcheckArguments& gradcheck) {
  command.add_option("filter", gradcheck.filter,
                     "Check only the ops and models whose name contains this");
  command.add_flag("--json", gradcheck.json, "Print the results as a JSON list");
}

using Json = nlohmann::ordered_json;

void print_check_row(const CheckReport& check) {
  fmt::print("{:<26} {:>11.1e} {:>11}  {}\n", check.name, check.worst_error,
             check.fast_error ? fmt::format("{:.1e}", *check.fast_error) : "-",
             check.failure.empty() ? "ok" : "FAILED: " + check.failure);
  std::fflush(stdout);
}

int run_command(const GradcheckArguments& arguments) {
  Json rows = Json::array();
  Index failure_count = 0;
  run_self_checks(arguments.filter, [&](const CheckReport& check) {
    if (!arguments.json && rows.empty())
      fmt::print("{:<26} {:>11} {:>11}\n", "Worst error", "backward", "float32");
    if (!arguments.json) print_check_row(check);
    failure_count += check.failure.empty() ? 0 : 1;
    rows.push_back({{"name", check.name},
                    {"passed", check.failure.empty()},
                    {"worst_error", check.worst_error},
                    {"float32_error", check.fast_error ? Json(*check.fast_error) : Json()},
                    {"failure", check.failure}});
  });
  require_setting(!rows.empty(), "no op or model has \"{}\" in its name", arguments.filter);
  if (arguments.json) {
    fmt::print("{}\n", rows.dump());
  } else {
    fmt::print("{} passed, {} failed\n", std::ssize(rows) - failure_count, failure_count);
  }
  return failure_count == 0 ? kSuccess : kFailure;
}

}  // namespace

void add_gradcheck_command(CLI::App& app, int& status) {
  add_command<GradcheckArguments>(app, "gradcheck", "Check the gradient of every op and model",
                                  status);
}

}  // namespace falconet::cli
