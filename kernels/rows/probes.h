// The inputs on which softmax and the norms are checked.
#pragma once
#include "kernels/draw.h"
#include "kernels/ops/row_ops.h"

namespace kg {

std::vector<Probe> row_probes(RowKind kind, const RowShape& shape, const Numerics& numerics);
Inputs draw_rows(RowKind kind, const RowShape& shape, const Draw& draw);

// On these, the rounding of a row's mean moves all its outputs together.
inline bool has_large_mean(const Probe& probe) {
  return probe.name == "large_mean" || probe.name == "constant";
}

}  // namespace kg
