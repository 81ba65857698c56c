// Trains a small Faster R-CNN, then reads its feature maps, anchors and proposals for one image.
// Usage: rcnn_proposals RUN_DIRECTORY
#include <falconet/falconet.h>

#include <ranges>

using namespace falconet;

int main(int argc, char** argv) try {
  require(argc == 2, "usage: rcnn_proposals RUN_DIRECTORY");
  const Plan plan({{"model", "faster-rcnn"},
                   {"input.size", "64"},
                   {"backbone.width", "0.25"},
                   {"backbone.last_level", "4"},
                   {"fpn.channels", "16"},
                   {"rpn.channels", "16"},
                   {"rpn.anchor_sides", "16,32"},
                   {"regions.samples", "8"},
                   {"box.width", "32"},
                   {"train.weights", "none"},
                   {"train.steps", "400"},
                   {"train.evaluations", "1"}});
  const Path model_file = train(plan, hold_out(generate_shapes(200, 64, 1)), argv[1]).best_model;
  const ImageRecord record = generate_shapes(1, 64, 2).images[0];

  const Detector detector = Detector::load(model_file);
  const Batch batch = make_input(load_image(record), detector.blueprint().preprocessing);
  const auto& rcnn = dynamic_cast<const Rcnn&>(detector.model());
  const auto [features, anchors, proposals] = rcnn.inspect(batch);
  const Tensor top_boxes = slice(proposals[0].boxes, 0, 0, 5);
  fmt::print("The top proposals:\n{:.1f}\n", top_boxes);

  for (const auto& [level, feature_map] : std::views::enumerate(features.maps)) {
    fmt::print("stride {}: feature map {}, {} anchors\n", features.stride(level),
               feature_map.shape(), anchors[level].size());
  }

  // The image already has the input size, so its pixels are those of the network input.
  std::vector<Box> gt_boxes;
  gt_boxes.reserve(record.annotations.size());
  for (const Annotation& annotation : record.annotations) gt_boxes.push_back(annotation.box);
  const Tensor ious = max(box_iou(top_boxes, to_tensor(gt_boxes)), 1);
  fmt::print("IoU with the ground truth: {:.2f}\nAbove 0.5: {}\n", ious, ious > 0.5);
  const double max_iou = max(ious).item();
  require(max_iou > 0.5, "the maximum IoU is {:.2f}, expected above 0.5", max_iou);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
