#pragma once
#include "driver/plan.h"

namespace kg {

// Adds failures to the case's record, and sets its status and reason from all that it then has.
// One that names no problem is of the case's only one.
void add_failures(const Plan& plan, const Case& one, const std::vector<Failure>& failures,
                  Record& record);

}  // namespace kg
