#include "kernels/dot/problem.h"

#include "kernels/dot/probes.h"
#include "kernels/dot/reference.h"

namespace kg {

DotProblem::DotProblem(DotGeometry geometry) : geometry_(std::move(geometry)) {
  for (const Operand* operand : {&geometry_.input, &geometry_.weights, &geometry_.output}) {
    operand->size();  // Refuses a size that would overflow.
  }
}

Signature DotProblem::signature(const Numerics& numerics) const {
  const auto per_channel = [&](const char* name, Format format, bool present) {
    return Operand{name, format, present ? std::vector{geometry_.channels} : std::vector<Index>{},
                   Operand::Role::constant};
  };
  const bool requantizes = numerics.quantized() && numerics.output != s32;
  Signature signature{
      {geometry_.input, geometry_.weights,
       per_channel("bias", numerics.quantized() ? s32 : numerics.output, geometry_.epilogue.bias),
       per_channel("multiplier", f32, requantizes), per_channel("weight_scale", f32, requantizes)},
      geometry_.output};
  signature.inputs[kInput].format = numerics.input;
  signature.inputs[kWeights].format = numerics.weights;
  signature.inputs[kWeights].role = Operand::Role::constant;
  signature.output.format = numerics.output;
  return signature;
}

std::vector<Probe> DotProblem::probes(const Numerics& numerics) const {
  return numerics.quantized() ? integer_probes(numerics) : float_probes(geometry_, numerics);
}

Inputs DotProblem::draw(const Probe& probe, int round, const Numerics& numerics,
                        const Random& random) const {
  const DrawRequest request{{signature(numerics), numerics, probe.name, round, random}, geometry_};
  return numerics.quantized() ? draw_integers(request) : draw_floats(request);
}

Expectation DotProblem::reference(const Probe& probe, const Inputs& inputs,
                                  const Numerics& numerics) const {
  return dot_reference(dense_lowering(), geometry_, inputs, numerics,
                       is_exact(probe, geometry_, numerics));
}

}  // namespace kg
