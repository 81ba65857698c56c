// Usage: falconet_figures OUTPUT_DIRECTORY
#include "figures.h"

int main(int argc, char** argv) try {
  using namespace falconet;
  require(argc == 2, "usage: falconet_figures OUTPUT_DIRECTORY");
  create_folder(argv[1]);
  figures::draw_engine_figures(argv[1]);
  figures::draw_rcnn_figures(argv[1]);
  figures::draw_one_stage_figures(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
