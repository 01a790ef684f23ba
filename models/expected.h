#pragma once
#include <kernelgate/testing/tolerance.h>

#include "models/value.h"

namespace kg::model {

// ONNX's own rule for its tests: one part in 1,000, and 1e-7. Expected values were themselves
// computed in the tensor's type, so they also get two of its roundings of the largest among them.
Tolerance as_onnx_tests();

// How `actual` differs in type, shape or values; empty if it does not.
std::string difference(const Value& actual, const Value& expected, const Tolerance& tolerance);

}  // namespace kg::model
