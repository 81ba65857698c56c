// The commands of falconet_driver: the benchmarks and parity checks that need the C++ API. The
// Python scripts in bench/ run them. Each definition documents the command's arguments.
#pragma once

#include <string>
#include <vector>

namespace falconet::driver {

using Arguments = std::vector<std::string>;

// parity.cpp
void write_rcnn_results(const Arguments& arguments);
void write_backbone_features(const Arguments& arguments);
void write_yolo_loss(const Arguments& arguments);
void write_pointset_loss(const Arguments& arguments);

// peak.cpp
void print_peak_gflops(const Arguments& arguments);

// ops.cpp
void print_op_names(const Arguments& arguments);
void benchmark_ops(const Arguments& arguments);

// inference.cpp
void write_export_reference(const Arguments& arguments);
void benchmark_detect(const Arguments& arguments);
void benchmark_paper_grasp_detect(const Arguments& arguments);

// training.cpp
void print_native_bfloat16(const Arguments& arguments);
void benchmark_classifier_step(const Arguments& arguments);
void benchmark_model_step(const Arguments& arguments);
void print_loading_times(const Arguments& arguments);

}  // namespace falconet::driver
