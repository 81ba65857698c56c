#pragma once

#include "falconet/models/registry.h"

namespace falconet {

Family make_pointset_family();
Family make_pointset_pose_family();

}  // namespace falconet
