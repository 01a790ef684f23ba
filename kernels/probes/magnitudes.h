#pragma once
#include <kernelgate/draw.h>

#include "kernels/probes/names.h"

namespace kg {

inline Probe magnitudes_probe() { return {.name = kMagnitudesProbe, .rounds = 2}; }

// An element of the `wide` probe.
inline double wide_value(const Random& random, Index i) {
  return random.normal(i) * std::array{0.01, 0.3, 3.0, 30.0}.at(random.between(~i, 0, 3));
}

}  // namespace kg
