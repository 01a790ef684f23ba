#pragma once
#include "driver/bases/bases.h"

namespace kg {

// Checks on the base each case that the baseline has no line for, so that its accuracy is still
// judged. That includes the cases that only the base runs, which a diff then reports as gone,
// unless the baseline or the config shows that to be meant.
void add_base_records(const Plan& head, const Base& base, const Run& baseline, Run& run);

}  // namespace kg
