// The inputs on which dot products are checked. Weights are never zero in float probes, so an
// output has as many non-zero terms as it reads non-zero inputs.
#pragma once
#include <kernelgate/draw.h>

#include "kernels/dot/problem.h"

namespace kg {

struct DrawRequest : Draw {
  const DotGeometry& geometry;
};

std::vector<Probe> float_probes(const DotGeometry& geometry, const Numerics& numerics);
Inputs draw_floats(const DrawRequest& request);

std::vector<Probe> integer_probes(const Numerics& numerics);
Inputs draw_integers(const DrawRequest& request);

// Whether every correct kernel gives the very same output on this probe.
bool is_exact(const Probe& probe, const DotGeometry& geometry, const Numerics& numerics);

}  // namespace kg
