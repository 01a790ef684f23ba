// Running a plan: every case is checked, and those that pass are then timed one at a time.
#pragma once
#include <span>

#include "driver/plan.h"

namespace kg {

// A record for each of `cases`, not timed.
std::vector<Record> verify(const Plan& plan, std::span<const Case> cases, bool show_progress);

Run execute(const Plan& plan);

}  // namespace kg
