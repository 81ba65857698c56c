// Trains a built-in model on a dataset, monitors the run, stops it halfway, and resumes it.
// Usage: training DATASET RUN_DIRECTORY
#include <falconet/falconet.h>

using namespace falconet;

class StopHalfway : public TrainingObserver {
 public:
  void stepped(const StepRecord& step, double progress) override {
    if (step.step % 200 == 0) fmt::print("step {}: loss {:.3f}\n", step.step, step.loss);
    is_halfway_ = progress >= 0.5;
  }
  bool wants_to_stop() const override { return is_halfway_; }

 private:
  bool is_halfway_ = false;
};

int main(int argc, char** argv) try {
  require(argc == 3, "usage: training DATASET RUN_DIRECTORY");
  const std::string dataset_path = argv[1];
  const Path run_directory = argv[2];

  const Plan plan({{"model", "yolo"},
                   {"data.train", dataset_path},
                   {"input.size", "64"},
                   {"yolo.scale_limits", "40,80"},
                   {"backbone.width", "0.5"},
                   {"augment.min_scale", "0.9"},
                   {"augment.colour", "0"},
                   {"train.weights", "none"},
                   {"train.steps", "800"},
                   {"train.batch_size", "8"},
                   {"train.evaluations", "1"}});
  StopHalfway observer;
  const TrainingResult stopped = train(plan, plan.read_data(), run_directory, &observer);

  const SavedRun run = open_run(run_directory);  // Possibly in another process.
  const TrainingResult result = resume(run, run.read_data());

  require(stopped.steps < 800 && result.steps == 800,
          "expected a stop before step 800, and a resumed run of 800 steps");
  fmt::print("Stopped at step {}. After resuming: {}\nModel: {}\n", stopped.steps,
             result.best.value().summary(), result.best_model.string());
  require(result.best.value().headline() > 0.15, "expected a box AP above 0.15");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
