#include <kernelgate/op.h>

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

std::vector<Expectation> Problem::references(const Probe& probe, const Inputs& inputs,
                                             const Numerics& numerics) const {
  std::vector<Expectation> only;
  only.push_back(reference(probe, inputs, numerics));
  return only;
}

std::vector<Operand> Signature::outputs() const {
  std::vector<Operand> all{output};
  all.insert(all.end(), more_outputs.begin(), more_outputs.end());
  return all;
}

Signature with_operand_types(Signature signature, const Numerics& numerics) {
  const auto apply_to = [&](Operand& operand) {
    const auto type =
        std::ranges::find(numerics.operand_types, operand.name, &OperandType::operand);
    if (type != numerics.operand_types.end() && !is_integer(operand.format))
      operand.format = type->format;
  };
  std::ranges::for_each(signature.inputs, apply_to);
  apply_to(signature.output);
  std::ranges::for_each(signature.more_outputs, apply_to);
  return signature;
}

}  // namespace kg
