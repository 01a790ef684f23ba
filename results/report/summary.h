#pragma once
#include <string>

#include "results/gate/diff.h"

namespace kg {

// A row for each op and precision. Times are totals of the fastest variant that is not a peer;
// the error and verdict cover every variant.
std::string summary_table(const Diff& diff);

}  // namespace kg
