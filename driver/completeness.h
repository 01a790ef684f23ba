#pragma once
#include "driver/plan.h"

namespace kg {

// Why running the plan cannot count as a pass: nothing runs, or a required target does not.
std::vector<std::string> gaps_in(const Plan& plan);

// The second of those.
std::vector<std::string> missing_targets(const Plan& plan);

}  // namespace kg
