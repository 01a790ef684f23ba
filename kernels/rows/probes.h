// The inputs on which softmax and the norms are checked.
#pragma once
#include <kernelgate/draw.h>
#include <kernelgate/ops/row_ops.h>

#include "kernels/probes/names.h"

namespace kg {

std::vector<Probe> row_probes(RowKind kind, const RowShape& shape, const Numerics& numerics);
Inputs draw_rows(RowKind kind, const RowShape& shape, const Draw& draw);

// On these, the rounding of a row's mean moves all its outputs together.
inline bool has_large_mean(const Probe& probe) {
  return probe.name == kLargeMeanProbe || probe.name == kConstantProbe;
}

}  // namespace kg
