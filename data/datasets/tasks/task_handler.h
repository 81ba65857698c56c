// The parts of dataset validation, statistics and COCO serialization that differ by task. To add a
// task, implement TaskHandler in a new file here and add a row to the table in task_handler.cpp.
#pragma once

#include <span>

#include "falconet/data/datasets/dataset.h"

namespace falconet {

class JsonValue;
struct AlignmentTransform;

/// A row of COCO's "annotations" array, without its ids.
struct CocoRow {
  int label = 0;
  std::string fields;  ///< Comma-separated JSON members, without braces.
};

/// A task's ground truth is either a field of Annotation, as masks are, or a separate list in
/// ImageRecord. A handler overrides the methods that apply to it; the defaults do nothing.
class TaskHandler {
 public:
  virtual ~TaskHandler() = default;

  virtual bool has_ground_truth(const ImageRecord& image) const = 0;

  /// Throws if the ground truth is present, but the named model cannot train on it.
  virtual void require_trainable(const Dataset&, std::string_view /*model_name*/) const {}

  /// Warnings that apply only when the model is trained for this task.
  virtual std::vector<Problem> find_training_issues(const Dataset&) const { return {}; }

  /// True if all views of one physical object must be in the same split.
  virtual bool splits_by_object() const { return false; }

  /// Applies `transform` to the coordinates of this task's ground truth.
  virtual void transform_labels(ImageRecord& image, const AlignmentTransform& transform) const = 0;

  // For a task that owns a field of Annotation:

  /// Repairs or clears the field. Returns a warning that continues "the CLASS at BOX".
  virtual std::optional<std::string> clean_field(Annotation&, ImageSize) const { return {}; }

  /// The field as JSON members of the annotation's COCO row; empty if the field is not set.
  virtual std::string format_coco_field(const Annotation&) const { return {}; }

  // For a task that owns a list of instances in ImageRecord:

  /// Removes the invalid instances, after every call of clean_field. Returns a warning, if any.
  virtual std::optional<std::string> drop_invalid_instances(ImageRecord&) const { return {}; }

  /// For each instance that is not ignored, increments class_counts[label] and appends sqrt(area)
  /// to `sizes`.
  virtual void count_instances(const ImageRecord&, std::span<Index> /*class_counts*/,
                               std::vector<double>& /*sizes*/) const {}

  /// A COCO row for each instance.
  virtual std::vector<CocoRow> format_coco_rows(const ImageRecord&) const { return {}; }

  /// If `row` extends COCO with an instance of this task, adds it to the image and returns true.
  /// A row that no handler accepts is read as a standard COCO annotation.
  virtual bool read_coco_extension(const JsonValue& /*row*/, ImageRecord&) const { return false; }
};

/// One handler for each Task, in the order of the enum.
std::span<const TaskHandler* const> get_task_handlers();

inline const TaskHandler& get_task_handler(Task task) {
  return *get_task_handlers()[static_cast<int>(task)];
}

}  // namespace falconet
