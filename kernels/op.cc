#include "kernels/op.h"

namespace kg {

Inputs Problem::convert(const Reals& reals, const Numerics& numerics) const {
  Inputs inputs;
  for (const Operand& operand : signature(numerics).inputs) {
    const std::vector<double>& values = reals.at(inputs.tensors.size());
    inputs.tensors.push_back(
        Tensor::generate(operand.format, operand.size(), [&](Index i) { return values[i]; }));
  }
  return inputs;
}

std::vector<double> Problem::evaluate(const Reals& reals) const {
  const Numerics exact{f64, f64, f64};
  return reference({}, convert(reals, exact), exact).values;
}

std::unique_ptr<Problem> parse_problem(const Op& op, std::string_view text, Index batch) {
  Descriptor descriptor(text);
  auto problem = op.parse(descriptor, batch);
  descriptor.refuse_unused_attributes();
  return problem;
}

}  // namespace kg
