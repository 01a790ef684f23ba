#pragma once
#include "cli/arguments.h"

namespace kg {

// Replaces each --workload FILE.onnx by that model's layers. Throws InputError.
void expand_model_workloads(Arguments& arguments);

}  // namespace kg
