#pragma once
#include "results/format/run_file.h"

namespace kg {

inline constexpr int kProtocolVersion = 4;
// The command starts suites that speak any version from this to its own, so that a pairing or a
// bisection can cross an upgrade.
inline constexpr int kOldestProtocolVersion = 3;

// Of the kernelgate that this program was built from.
Version own_version();

}  // namespace kg
