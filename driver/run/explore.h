#pragma once
#include "driver/plan/plan.h"

namespace kg {

// Checks the selection under one seed after another, from its own or else a random one, until a run
// does not pass or `seconds` are up; the sweep under way is finished. Returns the last run.
Run explore(Selection selection, const Config& config,
            const std::vector<std::filesystem::path>& default_suites, double seconds);

}  // namespace kg
