// A suite as a worker: the other end of worker.h.
#pragma once
#include <string>

#include "kernels/registry.h"

namespace kg {

// Answers requests until the driver hangs up. `build` names the suite's compiler and flags.
void serve(const std::string& build);

// Throws InputError if there is none.
const AnyVariant& find_variant(const std::string& op, const std::string& name);

}  // namespace kg
