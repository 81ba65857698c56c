#pragma once

#include "falconet/models/registry.h"

namespace falconet {

Family make_grasp_family();

}  // namespace falconet
