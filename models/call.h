// A node's work as a problem of one of our ops, on real numbers in that op's layout.
#pragma once
#include <functional>

#include <kernelgate/op.h>

#include "models/value.h"

namespace kg::model {

// The integer formats that a quantized model itself prescribes. One is missing for floats.
struct StatedGrids {
  std::optional<QuantParams> first, second, output;
};

struct Call {
  // Throws InputError. Operands that are left out at the end are absent.
  Call(const Op& of, const std::string& text, Reals reals, std::optional<StatedGrids> grids = {});

  // In fp64, and then on the stated output grid, if there is one.
  std::vector<double> evaluate() const;

  bool is_dot() const;
  // Whether all its integer tensors share one grid.
  bool keeps_grid() const;

  const Op* op;
  std::unique_ptr<Problem> problem;
  Reals operands;
  std::optional<StatedGrids> stated;
};

// Whatever carries out calls: the reference, or variants.
using Kernels = std::function<std::vector<double>(Call)>;

}  // namespace kg::model
