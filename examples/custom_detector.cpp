// A custom detector on the standard trainer, which provides augmentation, evaluation, checkpoints,
// a report, a model file and ONNX export. Each cell of one feature map predicts class scores and
// the distances to the four sides of a box; the cells near an object's center are its positives.
// Usage: custom_detector RUN_DIRECTORY
#include <falconet/falconet.h>

using namespace falconet;

struct CenterDetectorOptions {
  BackboneOptions backbone{
      .trunk = {.name = "light"}, .first_level = 3, .last_level = 4, .fpn_channels = 32};
  double center_radius = 1;
  SelectionOptions selection;

  /// Each bound field can be set by name, and is saved with the model.
  void bind(Settings& settings) {
    backbone.bind(settings);
    settings.bind("centers.radius", center_radius, {0.75, 4},
                  "Center-sampling radius for positives, in cells");
    selection.bind(settings);
  }
};

class CenterDetector : public Model {
 public:
  CenterDetector(const CenterDetectorOptions& options, const std::vector<Category>& classes,
                 Random& random)
      : options_(options),
        class_count_(std::ssize(classes)),
        backbone_(options.backbone, random),
        classifier_({.inputs = backbone_.channels(), .outputs = class_count_, .deviation = 0.01},
                    random),
        regressor_({.inputs = backbone_.channels(), .outputs = 4, .deviation = 0.01}, random) {
    add_module("backbone", backbone_);
    add_module("classifier", classifier_);
    add_module("regressor", regressor_);
    classifier_.bias.copy_from(Tensor::full({}, kRareLogit));
  }

  Losses loss(const Batch& batch, Sampling& /*sampling*/) const override {
    const auto [grid, logits, boxes] = forward(batch.pixels);
    const Tensor gt_classes = Tensor::zeros(logits.shape(), DType::boolean);
    const auto is_gt_class = make_accessor<bool, 3>(gt_classes);
    std::vector<Index> positive_indices;  // Into the N x cells predictions.
    std::vector<Box> gt_boxes;
    for (Index image = 0; image < logits.size(0); ++image) {
      for (Index cell = 0; cell < grid.size(); ++cell) {
        const Object* ground_truth = match_object(grid[cell], batch.samples[image]);
        if (ground_truth == nullptr) continue;
        is_gt_class[image, cell, ground_truth->label] = true;
        positive_indices.push_back(image * grid.size() + cell);
        gt_boxes.push_back(ground_truth->box);
      }
    }

    const Index count = std::ssize(positive_indices);
    const Tensor class_loss = focal_loss(logits, gt_classes);
    const Tensor box_loss = giou_loss(index_select(reshape(boxes, {-1, 4}), 0, positive_indices),
                                      to_tensor(gt_boxes, dtype()));
    return {
        .terms = {{"class", sum(class_loss) / std::max<double>(count, 1)}, {"box", mean(box_loss)}},
        .positives = count};
  }

  /// Inference runs this function, and the ONNX export traces it.
  Instances detect_image(const ImageInput& input) const override {
    const auto [grid, logits, all_boxes] = forward(input.pixels);
    const Candidates candidates = best_candidates(sigmoid(logits), options_.selection);
    const Tensor boxes =
        clip_boxes(index_select(select(all_boxes, 0, 0), 0, candidates.prior_indices), input.size);
    const Instances instances{candidates.scores, candidates.labels, boxes};
    return instances[distinct_candidates(candidates, boxes, options_.selection)];
  }

  std::vector<Module*> trunks() override { return {&backbone_.trunk()}; }
  std::vector<std::string> class_layers() const override { return {"classifier."}; }

 private:
  struct Outputs {
    SlotGrid grid;
    Tensor logits;  ///< [N, cells, classes]
    Tensor boxes;   ///< [N, cells, 4]: x1, y1, x2, y2 in input pixels.
  };

  Outputs forward(const Tensor& pixels) const {
    const Pyramid pyramid = backbone_(pixels);
    const Tensor& features = pyramid.maps[0];
    const SlotGrid grid(Pyramid{{features}, pyramid.first_level}, 1);
    const Tensor centers = grid.locate_all().centers.to(dtype());
    const Tensor directions = pyramid.stride(0) * Tensor::of({4}, {-1, -1, 1, 1}, dtype());
    const Tensor distances = softplus(grid.flatten(std::vector{regressor_(features)}));
    return {grid, grid.flatten(std::vector{classifier_(features)}),
            concatenate({centers, centers}, 1) + directions * distances};
  }

  /// The object whose center is nearest to the cell's, or null if none is within the radius.
  const Object* match_object(const GridSlot& cell, const Sample& sample) const {
    const Object* nearest = nullptr;
    double max_distance = options_.center_radius * cell.stride;
    for (const Object& object : sample.objects) {
      const Point center = object.box.centre();
      const double distance = std::hypot(center.x - cell.centre().x, center.y - cell.centre().y);
      if (object.crowd || distance >= max_distance) continue;
      nearest = &object;
      max_distance = distance;
    }
    return nearest;
  }

  CenterDetectorOptions options_;
  Index class_count_;
  Backbone backbone_;
  Conv2d classifier_, regressor_;
};

Blueprint make_blueprint(std::string_view /*preset*/, Settings& settings) {
  Preset<CenterDetectorOptions> small{.input = {.image_size = 64},
                                      .recipe = {{"train.lr", "0.004"}}};
  return small.resolve<CenterDetector>(settings);
}

int main(int argc, char** argv) try {
  require(argc == 2, "usage: custom_detector RUN_DIRECTORY");
  add_family({.name = "centers",
              .presets = {"small"},
              .blueprint = make_blueprint,
              .miniature = {{"backbone.width", "0.125"}}});

  run_self_checks("centers", [](const CheckReport& check) {
    require(check.failure.empty(), "{}: {}", check.name, check.failure);
    fmt::print("{}: the gradient check passed with an error of {:.1e}\n", check.name,
               check.worst_error);
  });

  const Plan plan({{"model", "centers"},
                   {"backbone.width", "0.5"},
                   {"train.steps", "1000"},
                   {"train.batch_size", "8"},
                   {"train.evaluations", "1"}});
  const TrainingResult result = train(plan, hold_out(generate_shapes(1000, 64, 1)), argv[1]);

  const Scores scores = evaluate(Detector::load(result.best_model), generate_shapes(100, 64, 2));
  fmt::print("On test images: {}\nReport: {}\n", scores.summary(), result.report.string());
  require(scores.headline() > 0.3, "box AP is {:.3f}, expected above 0.3", scores.headline());
  if (can_write_onnx()) export_model(result.best_model, Path(argv[1]) / "centers.onnx");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
