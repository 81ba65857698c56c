// Every differentiable op.
#pragma once

#include "falconet/core/autograd/autograd.h"
#include "falconet/layers/ops/activation.h"
#include "falconet/layers/ops/arithmetic.h"
#include "falconet/layers/ops/image/conv.h"
#include "falconet/layers/ops/image/deform_conv.h"
#include "falconet/layers/ops/image/norm.h"
#include "falconet/layers/ops/image/pool.h"
#include "falconet/layers/ops/image/roi.h"
#include "falconet/layers/ops/indexing.h"
#include "falconet/layers/ops/loss.h"
#include "falconet/layers/ops/matmul.h"
#include "falconet/layers/ops/reduction.h"
