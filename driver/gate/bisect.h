// Finding the commit that made one case fail, drift or slow down.
#pragma once
#include "driver/plan/plan.h"

namespace kg {

struct Bisection {
  std::string symptom;  // "failure", "error" or "time"; empty if the bad commit shows none.
  std::string detail;
  // The first bad commit, and before it any that could not be tested and may be the one instead.
  std::vector<std::string> suspects;
  std::vector<std::string> skipped;
};

// `selection` is of one case. With `only_time`, a change in accuracy is not looked for.
// Throws InputError.
Bisection bisect(const Selection& selection, const Config& config, const std::string& good,
                 const std::string& bad, bool only_time);

Outcome outcome_of(const Bisection& bisection);
std::string bisection_text(const Bisection& bisection, const Config& config);
std::string bisection_json(const Bisection& bisection);

}  // namespace kg
