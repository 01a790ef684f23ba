#pragma once
#include "driver/plan/plan.h"

namespace kg {

// Why running the plan cannot count as a pass: nothing runs, or a required target does not.
std::vector<std::string> gaps_in(const Plan& plan);

// A line for each required target that the plan does not run.
std::vector<std::string> missing_targets(const Plan& plan);
// Why this one does not run. Empty if it does, or if it could have and the user chose other
// variants.
std::string why_target_is_missing(const Plan& plan, const std::string& target);

}  // namespace kg
