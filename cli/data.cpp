// `falconet data check`, `show` and `convert`.
#include <fmt/ranges.h>

#include "commands.h"
#include "console.h"
#include "falconet/core/base/text.h"
#include "falconet/data/datasets/summary.h"
#include "falconet/data/formats/coco/coco_writer.h"
#include "falconet/data/io/limits.h"
#include "falconet/data/visualization/show.h"
#include "falconet/train/engine/plan.h"
#include "flags.h"

namespace falconet::cli {
namespace {

struct DataArguments {
  std::string path;
  SettingTexts settings;
};

struct CheckArguments : DataArguments {
  bool json = false;
  bool labels_only = false;
};

struct ShowArguments : DataArguments {
  std::string output_directory;
  int sample_count = 16;
  bool no_augment = false;
};

struct ConvertArguments : DataArguments {
  std::string output_format = "coco";
  std::string output_file;
};

struct DataContext {
  SplitData data;
  LoaderOptions loader_options;
};

/// With --model, uses the settings of a training run of that model. Without it, there is no
/// augmentation unless --set enables some.
DataContext read_data_context(const DataArguments& arguments,
                              CheckLevel check_level = CheckLevel::full) {
  if (arguments.settings.contains("model")) {
    const Plan initial_plan(arguments.settings);
    SplitData data = read_every_split(arguments.path, initial_plan.read_options, check_level);
    const Plan plan = initial_plan.adapted_to({data.begin()->second, data.rbegin()->second});
    return {std::move(data), plan.make_loader_options()};
  }
  Settings settings(arguments.settings);
  ReadOptions read_options;
  LoaderOptions loader_options{.augmentation = {.flip = 0}};
  bind(settings, read_options);
  settings.bind("input.size", loader_options.preprocessing.image_size, {32, kMaxInputSize},
                "The network input size, in pixels");
  bind(settings, loader_options.augmentation);
  settings.require_all_known();
  return {read_every_split(arguments.path, read_options, check_level), loader_options};
}

void add_dataset_options(CLI::App& command, DataArguments& arguments) {
  command
      .add_option("path,--data", arguments.path,
                  "A dataset directory or annotation file; the --data flag is optional")
      ->type_name("PATH")
      ->required();
  add_format_flag(command, arguments.settings);
  add_model_flags(command, arguments.settings);
  add_set(command, arguments.settings);
}

void add_options(CLI::App& command, CheckArguments& check) {
  add_dataset_options(command, check);
  command.add_flag("--json", check.json, "Print one JSON object");
  command.add_flag("--labels-only", check.labels_only,
                   "Count the annotations without cleaning them or checking the image files");
}

void add_options(CLI::App& command, ShowArguments& show) {
  add_dataset_options(command, show);
  command.add_option("--out", show.output_directory, "The output directory for the visualizations")
      ->type_name("DIR")
      ->required();
  command.add_option("--count", show.sample_count, "The number of samples to draw (default: 16)")
      ->check(CLI::Range(1, 100'000).description(""))
      ->type_name("N");
  command.add_flag("--no-augment", show.no_augment,
                   "Disable data augmentation, including that of --model");
}

void add_options(CLI::App& command, ConvertArguments& convert) {
  add_dataset_options(command, convert);
  command.add_option("--to", convert.output_format, "The output format")
      ->check(CLI::IsMember({"coco"}));
  command
      .add_option("--out", convert.output_file,
                  "The output file, which must not exist; named splits go to STEM.SPLIT.json")
      ->type_name("FILE")
      ->required();
}

void print_summary_table(const DatasetSummary& summary) {
  const auto print_row = [&](std::string_view title, const auto& get_value) {
    for (const SplitSummary& split : summary.splits) fmt::print("{:>9}", get_value(split));
    fmt::print("  {}\n", title);
  };
  print_row(summary.held_out ? "(val is held out from the training data)" : "",
            [](const SplitSummary& split) { return split.name; });
  print_row("images", [](const SplitSummary& split) { return split.image_count; });
  print_row("  without annotations",
            [](const SplitSummary& split) { return split.background_count; });
  print_row("crowds", [](const SplitSummary& split) { return split.crowd_count; });
  print_row("difficult", [](const SplitSummary& split) { return split.difficult_count; });
  print_row("instances", [](const SplitSummary& split) { return split.instance_count(); });
  for (std::size_t i = 0; i < summary.class_names.size(); ++i) {
    print_row("  " + escape_control_characters(summary.class_names[i]),
              [&](const SplitSummary& split) { return split.class_counts[i]; });
  }
}

int run_command(const CheckArguments& arguments) {
  const CheckLevel check_level = arguments.labels_only ? CheckLevel::labels_only : CheckLevel::full;
  auto [data, loader_options] = read_data_context(arguments, check_level);
  const DatasetSummary summary = summarize_dataset(std::move(data), loader_options.preprocessing);
  if (arguments.json) {
    fmt::print("{}\n", summary.to_json());
    return kSuccess;
  }
  fmt::print("Format: {}; annotations: {}\n\n", summary.format,
             join_strings(summary.annotation_types));
  print_summary_table(summary);
  fmt::print("\nInstance size, sqrt(box area) in pixels (min, p10, median, p90, max): {:.0f}\n",
             fmt::join(summary.size_quantiles, ", "));
  fmt::print("Problems: {}\n", summary.problems.size());
  for (const auto& [file, message] : summary.problems) {
    fmt::print("  {}\n", escape_control_characters(file.string() + ": " + message));
  }
  return kSuccess;
}

int run_command(const ShowArguments& arguments) {
  auto [data, loader_options] = read_data_context(arguments);
  const Dataset& dataset = data.begin()->second;
  print_problems(dataset.problems);
  if (arguments.no_augment) loader_options.augmentation = {.flip = 0};
  loader_options.masks = dataset.has_masks();
  loader_options.mini_mask_size = 0;
  // Without augmentation, samples beyond the dataset size would be duplicates.
  const bool is_augmented = loader_options.augmentation != Augmentation{.flip = 0};
  const Index sample_count =
      is_augmented ? arguments.sample_count
                   : std::min<Index>(arguments.sample_count, std::ssize(dataset.images));
  show_samples(dataset, loader_options, sample_count, arguments.output_directory);
  fmt::print("Format: {}; samples: {}; written to {}\n", dataset.format, sample_count,
             arguments.output_directory);
  return kSuccess;
}

int run_command(const ConvertArguments& arguments) {
  SplitData data = read_data_context(arguments).data;
  const std::string format = data.begin()->second.format;
  Index image_count = 0;
  for (const auto& [split, dataset] : data) {
    print_problems(dataset.problems);
    image_count += std::ssize(dataset.images);
  }
  const std::vector<Path> files = write_coco_splits(arguments.output_file, std::move(data));
  fmt::print("Format: {}; images: {}; written to {}\n", format, image_count,
             join_strings(std::vector<std::string>(std::from_range, files)));
  return kSuccess;
}

}  // namespace

void add_data_commands(CLI::App& app, int& status) {
  CLI::App& data = *app.add_subcommand("data", "Validate, visualize or convert a dataset");
  data.require_subcommand(1);
  add_command<CheckArguments>(data, "check", "Print dataset statistics and every warning", status);
  add_command<ShowArguments>(data, "show", "Visualize training samples with their ground truth",
                             status);
  add_command<ConvertArguments>(data, "convert",
                                "Write the annotations as COCO, one file per split", status);
}

}  // namespace falconet::cli
