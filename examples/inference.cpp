// Inference in an application: several threads share one model, on frames in memory.
// Usage: inference MODEL_FILE, for a model trained on the synthetic shapes
#include <falconet/falconet.h>

#include <future>

/// Simulates a camera: a yellow disk inscribed in `box`, on a blue background.
falconet::Image capture_frame(const falconet::Box& box) {
  falconet::Image frame{.size = {160, 120}};
  for (int y = 0; y < frame.size.height; ++y) {
    for (int x = 0; x < frame.size.width; ++x) {
      const bool is_inside =
          std::hypot(x + 0.5 - box.centre().x, y + 0.5 - box.centre().y) < box.width() / 2;
      const auto pixel = is_inside ? std::array<std::uint8_t, 3>{240, 210, 60}
                                   : std::array<std::uint8_t, 3>{60, 80, 140};
      frame.rgb.append_range(pixel);
    }
  }
  return frame;
}

int main(int argc, char** argv) try {
  falconet::require(argc == 2, "usage: inference MODEL_FILE");
  const falconet::Path model_file = argv[1];
  const std::vector<falconet::Box> gt_boxes{
      {15, 20, 65, 70}, {90, 50, 145, 105}, {50, 30, 110, 90}};

  const auto detector = falconet::Detector::load(model_file);
  const falconet::Image frame = capture_frame(gt_boxes[0]);  // Row-major RGB bytes.
  for (const falconet::Prediction& prediction : detector.predict(frame)) {
    if (prediction.score < detector.shown_score()) break;
    fmt::print("{} at x = {:.0f}\n", detector.categories()[prediction.label].name,
               prediction.box.centre().x);
  }

  std::vector<std::future<std::vector<falconet::Prediction>>> futures(gt_boxes.size());
  for (size_t i = 0; i < gt_boxes.size(); ++i)
    futures[i] = std::async(std::launch::async,
                            [&, i] { return detector.predict(capture_frame(gt_boxes[i])); });
  for (size_t i = 0; i < gt_boxes.size(); ++i) {
    const double top_iou = iou(futures[i].get().at(0).box, gt_boxes[i]);
    fmt::print("frame {}: the top box has an IoU of {:.2f} with the disk\n", i, top_iou);
    falconet::require(top_iou > 0.5, "frame {}: IoU is {:.2f}, expected above 0.5", i, top_iou);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
