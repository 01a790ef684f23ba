#pragma once
#include "driver/plan/plan.h"

namespace kg {

// Checks the plan's cases, and times the variants of each problem against each other.
Run compare_variants(const Plan& plan);

}  // namespace kg
