#pragma once
#include "driver/plan/plan.h"

namespace kg {

// What checking a problem costs, in no unit. It must not depend on the machine.
double checking_cost(double operations, double bytes);
inline constexpr double kTimingCost = 0.1;

// Leaves only the cases of the selection's shard. Any machine with the same suites splits alike,
// whichever cases it can run.
void keep_shard(Plan& plan);

}  // namespace kg
