// What is wrong with one case.
#pragma once
#include "driver/plan/plan.h"

namespace kg {

struct Explanation {
  Outcome outcome;
  std::string text;
};

// Narrows `selection` to the case `op/variant/problem`. Throws InputError.
Selection select_case(Selection selection, const std::string& id);

// For the plan of such a selection. Shrinks a failure to the smallest shape that still has it, and
// compares a case that passes with `baseline`. Writes tensors into `dump` unless that is empty.
Explanation explain(const Plan& plan, const Run& baseline, const std::filesystem::path& dump);

}  // namespace kg
