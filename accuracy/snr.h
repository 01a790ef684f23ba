#pragma once
#include "accuracy/checker.h"

namespace kg {

// The signal-to-noise ratio of a kernel's output, in decibels, against the fp64 result on the data
// before they were rounded or quantized to its formats. So it compares precision modes, where the
// limit compares a kernel with its own mode.
double snr_db(const Problem& problem, const Candidate& candidate, const CheckOptions& options);

}  // namespace kg
