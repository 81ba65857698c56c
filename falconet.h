// The whole public interface.
#pragma once

#include "falconet/core/gradcheck.h"
#include "falconet/core/kernels/instruction_set.h"
#include "falconet/core/parallel.h"
#include "falconet/data/draw.h"
#include "falconet/data/formats/coco_results.h"
#include "falconet/data/loader.h"
#include "falconet/data/shapes.h"
#include "falconet/layers/modules/layers.h"
#include "falconet/layers/ops.h"
#include "falconet/models/families.h"
#include "falconet/models/rcnn/rcnn.h"
#include "falconet/train/predict_files.h"
#include "falconet/train/self_check.h"
#include "falconet/train/trainer.h"
#include "falconet/train/weights.h"
