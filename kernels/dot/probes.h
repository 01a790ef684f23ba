// The inputs on which dot products are checked. Weights are never zero in float probes, so an
// output has as many non-zero terms as it reads non-zero inputs.
#pragma once
#include <string_view>

#include "kernels/dot/problem.h"

namespace kg {

// Small whole numbers, whose result is exact in any order of summation.
inline constexpr const char* kUnitsProbe = "units";
// Results halfway between two integers, for a declared rounding rule.
inline constexpr const char* kTiesProbe = "ties";

struct DrawRequest {
  const DotGeometry& geometry;
  Signature signature;
  const Numerics& numerics;
  std::string_view probe;
  int round;
  Random random;

  // Element i of the operand is value_at(its own random stream, i).
  template <class ValueAt>
  Tensor tensor(DotOperand which, ValueAt value_at) const {
    const Operand& operand = signature.inputs[which];
    const Random stream = random.fork(which);
    return Tensor::generate(operand.format, operand.size(),
                            [&](Index i) { return static_cast<double>(value_at(stream, i)); });
  }
};

std::vector<Probe> float_probes(const DotGeometry& geometry, const Numerics& numerics);
Inputs draw_floats(const DrawRequest& request);

std::vector<Probe> integer_probes(const Numerics& numerics);
Inputs draw_integers(const DrawRequest& request);

// Whether every correct kernel gives the very same output on this probe.
bool is_exact(const Probe& probe, const DotGeometry& geometry, const Numerics& numerics);

}  // namespace kg
