// `falconet export`.
#include "export.h"

#include "commands.h"
#include "falconet/train/export/export.h"
#include "flags.h"

namespace falconet::cli {
namespace {

struct ExportArguments {
  std::string model_file, format, out;
  std::vector<int> input_size;
};

void add_options(CLI::App& command, ExportArguments& arguments) {
  command.add_option("model", arguments.model_file, "A model file")->type_name("FILE")->required();
  command.add_option("--to", arguments.format, "onnx, or torchvision for that preset")
      ->check(CLI::IsMember({"onnx", "torchvision"}).description(""))
      ->type_name("FORMAT")
      ->required();
  command.add_option("--out", arguments.out, "The file to write")->type_name("FILE")->required();
  command
      .add_option("--input-size", arguments.input_size,
                  "Fix the ONNX graph's input at this width and height, such as 320x256 "
                  "(default: any size that the model uses)")
      ->delimiter('x')
      ->expected(2)
      ->allow_extra_args(false)
      ->option_text("WxH");
  command.footer("Example:\n  falconet export runs/a/best.safetensors --to onnx --out model.onnx");
}

int run_command(const ExportArguments& arguments) {
  ExportOptions options{arguments.format == "onnx" ? ExportFormat::onnx
                                                   : ExportFormat::torchvision};
  if (const std::vector<int>& sides = arguments.input_size; !sides.empty())
    options.input_size = ImageSize{sides.at(0), sides.at(1)};
  export_model(arguments.model_file, arguments.out, options);
  fmt::print(stderr, "Wrote {}\n", arguments.out);
  return kSuccess;
}

}  // namespace

void add_export_command(CLI::App& app, int& status) {
  add_command<ExportArguments>(app, "export", "Write a model for ONNX runtimes or torchvision",
                               status);
}

}  // namespace falconet::cli
