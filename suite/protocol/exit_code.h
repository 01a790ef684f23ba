#pragma once
#include <functional>

#include "results/format/run_file.h"

namespace kg {

// Runs the body of a `main`. Whatever it throws becomes one line on standard error, and the exit
// code of its cause: bad input, a kernel that ruined its device, or else a run that is incomplete.
int exit_code_of(const std::function<Outcome()>& body);

}  // namespace kg
