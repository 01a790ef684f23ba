// All that a registration or a new op needs. <kernelgate/testing.h> adds hand-written GoogleTest
// cases, and <kernelgate/cuda.h> the GPU. variant.h is the place to start reading.
#pragma once

// IWYU pragma: begin_exports
#include <kernelgate/broadcast.h>
#include <kernelgate/custom_op.h>
#include <kernelgate/draw.h>
#include <kernelgate/error.h>
#include <kernelgate/ops/add_rms_norm.h>
#include <kernelgate/ops/attention.h>
#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/elementwise.h>
#include <kernelgate/ops/gather.h>
#include <kernelgate/ops/matmul.h>
#include <kernelgate/ops/movement.h>
#include <kernelgate/ops/pool.h>
#include <kernelgate/ops/row_ops.h>
#include <kernelgate/sweep.h>
#include <kernelgate/variant.h>
// IWYU pragma: end_exports
