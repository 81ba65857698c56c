// The Jacquard grasp format: SCENE_OBJECT_RGB.png, with its grasps in SCENE_OBJECT_grasps.txt.
#pragma once

#include "falconet/data/formats/grasp/grasp_directory.h"

namespace falconet {

GraspFile parse_jacquard(std::string_view text);

}  // namespace falconet
