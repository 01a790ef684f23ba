#pragma once
#include "kernels/dot/problem.h"

namespace kg {

// The fp64 result on the inputs as stored, by Eigen, a block at a time. If `sampled`, or above
// kMostFullyCheckedOutputs, it keeps sampled rows and, if `exact`, a checksum of everything.
Expectation dot_reference(const Lowering& lowering, const DotGeometry& geometry,
                          const Inputs& inputs, const Numerics& numerics, bool exact,
                          bool sampled = false);

}  // namespace kg
