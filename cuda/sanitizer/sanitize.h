// Running device cases again under NVIDIA's compute-sanitizer.
#pragma once
#include "driver/plan/plan.h"

namespace kg {

// Adds what the tools find to the records of the device cases that passed, and a gap to the run
// wherever a tool itself fails. Throws InputError if there is such a case and compute-sanitizer is
// not on PATH.
void sanitize(const Plan& plan, Run& run);

}  // namespace kg
