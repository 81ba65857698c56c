#pragma once

#include "falconet/models/registry.h"

namespace falconet {

Family make_yolo_family();

}  // namespace falconet
