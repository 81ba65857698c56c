#include "falconet/data/datasets/tasks/task_handler.h"

#include "falconet/data/datasets/tasks/boxes.h"
#include "falconet/data/datasets/tasks/grasps.h"
#include "falconet/data/datasets/tasks/keypoints.h"
#include "falconet/data/datasets/tasks/masks.h"

namespace falconet {

std::span<const TaskHandler* const> get_task_handlers() {
  static const std::array kHandlers{
      &get_box_task_handler(),
      &get_mask_task_handler(),
      &get_keypoint_task_handler(),
      &get_grasp_task_handler(),
  };
  static_assert(kHandlers.size() == kTaskNames.size(), "every Task needs a TaskHandler");
  return kHandlers;
}

}  // namespace falconet
