#pragma once
#include "driver/plan.h"

namespace kg {

// Checks the plan's cases, times the variants of each problem against each other, and measures how
// far each is from the result on unrounded data.
Run compare_variants(const Plan& plan);

}  // namespace kg
