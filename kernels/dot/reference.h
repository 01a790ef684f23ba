#pragma once
#include "kernels/dot/problem.h"

namespace kg {

// The fp64 result on the inputs as stored, by Eigen, a block at a time. Above
// kMostFullyCheckedOutputs it keeps sampled rows and, if `exact`, a checksum of everything.
Expectation dot_reference(const Lowering& lowering, const DotGeometry& geometry,
                          const Inputs& inputs, const Numerics& numerics, bool exact);

}  // namespace kg
