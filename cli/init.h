#pragma once
#include "results/run_file.h"

namespace kg {

// Writes a starting project into the working folder, and says what to do next. A file that exists
// is never replaced.
Outcome init(bool json);

}  // namespace kg
