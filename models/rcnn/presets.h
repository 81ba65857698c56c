#pragma once

#include "falconet/models/registry.h"

namespace falconet {

Family make_faster_rcnn_family();
Family make_mask_rcnn_family();

}  // namespace falconet
