#include <cstdio>
#include <map>

#include "commands.h"
#include "falconet/core/base/error.h"

int main(int argc, char** argv) {
  using namespace falconet::driver;
  try {
    const std::map<std::string, void (*)(const Arguments&)> commands{
        {"rcnn", write_rcnn_results},
        {"features", write_backbone_features},
        {"yolo_loss", write_yolo_loss},
        {"pointset_loss", write_pointset_loss},
        {"peak", print_peak_gflops},
        {"op_names", print_op_names},
        {"ops", benchmark_ops},
        {"export_reference", write_export_reference},
        {"detect", benchmark_detect},
        {"paper_grasp_detect", benchmark_paper_grasp_detect},
        {"native_bfloat16", print_native_bfloat16},
        {"classifier_step", benchmark_classifier_step},
        {"model_step", benchmark_model_step},
        {"loading", print_loading_times}};
    falconet::require(argc > 1 && commands.contains(argv[1]),
                      "the first argument must be a command of bench/driver/main.cpp");
    commands.at(argv[1])({argv + 2, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "falconet_driver: %s\n", error.what());
    return 1;
  }
}
