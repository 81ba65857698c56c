// The Cornell grasp format: pcdNNNNr.png, with its positive grasps in pcdNNNNcpos.txt.
#pragma once

#include "falconet/data/formats/grasp/grasp_directory.h"

namespace falconet {

GraspFile parse_cornell(std::string_view text);

}  // namespace falconet
