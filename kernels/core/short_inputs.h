#pragma once
#include "kernels/core/forwarding_problem.h"

namespace kg {

// A problem on its ordinary data alone, rounded to bf16. A kernel that only narrows its operands
// loses nothing on these.
class ShortInputsProblem final : public ForwardingProblem {
 public:
  using ForwardingProblem::ForwardingProblem;

  std::vector<Probe> probes(const Numerics& numerics) const override {
    return {ForwardingProblem::probes(numerics).front()};
  }
  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const override {
    Inputs inputs = ForwardingProblem::draw(probe, round, numerics, random);
    for (Tensor& tensor : inputs.tensors) {
      if (tensor.view().format == f32)
        tensor = Tensor::generate(f32, tensor.size(),
                                  [&](Index i) { return round_to(bf16, tensor[i]); });
    }
    return inputs;
  }
};

}  // namespace kg
