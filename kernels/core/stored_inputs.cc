#include "kernels/core/stored_inputs.h"

#include <cmath>

#include <kernelgate/error.h>

namespace kg {
namespace {

// Leaves the accumulator room for the sum.
constexpr int kBiasBits = 31;

Encoding bias_encoding(const Encodings& encodings) {
  Encoding bias{.format = s32, .scales = encodings.second.scales, .bits = kBiasBits};
  for (double& scale : bias.scales) scale *= encodings.input.scale();
  return bias;
}

}  // namespace

Quantization quantization_of(const Encodings& encodings) {
  return {.input_zero = encodings.input.zero_point,
          .weight_zero = encodings.second.zero_point,
          .output_zero = encodings.output.zero_point,
          .input_scale = encodings.input.scale(),
          .output_scale = encodings.output.scale(),
          .per_channel = encodings.second.scales.size() > 1};
}

Encodings encodings_of(const Quantization& q, const Numerics& numerics) {
  const auto encoding = [](Format format, float scale, int zero_point) {
    return is_integer(format) ? Encoding{format, {scale}, zero_point} : Encoding{format};
  };
  return {encoding(numerics.input, q.input_scale, q.input_zero),
          encoding(numerics.weights, q.weight_scale, q.weight_zero),
          encoding(numerics.output, q.output_scale, q.output_zero)};
}

Inputs quantize(const Problem& problem, const Numerics& numerics, const Reals& reals,
                const Encodings& encodings) {
  Inputs inputs{{}, quantization_of(encodings)};
  for (std::size_t i = 0; i < reals.size(); ++i) {
    if (i == 0 || encodings.is_shared) {
      inputs.tensors.push_back(encodings.input.encode(reals[i]));
    } else if (i == 1) {
      inputs.tensors.push_back(encodings.second.encode(reals[i]));
    } else {
      inputs.tensors.push_back(bias_encoding(encodings).encode(reals[i]));
    }
  }
  problem.apply_scales(encodings.second.scales, numerics, inputs);
  return inputs;
}

Inputs with_blocks(const Problem& problem, const Numerics& numerics, Inputs inputs) {
  if (numerics.weight_blocks == nullptr) return inputs;
  const Signature signature = problem.signature(numerics);
  inputs.blocks.resize(signature.inputs.size());
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const Operand& operand = signature.inputs[i];
    if (operand.blocks == nullptr) continue;
    const Encoding in_blocks{.blocks = operand.blocks};
    const auto finite = [&](std::vector<double> values) {
      if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
        return values;
      throw InputError(operand.name + " has values that " + operand.blocks->name + " cannot hold");
    };
    inputs.blocks[i] = in_blocks.encode(finite(inputs.tensors[i].view().values()));
    inputs.tensors[i] =
        Encoding{operand.format}.encode(finite(in_blocks.decode(inputs.blocks[i].view())));
  }
  return inputs;
}

Inputs draw_stored(const Problem& problem, const Probe& probe, int round, const Numerics& numerics,
                   const Random& random) {
  return with_blocks(problem, numerics, problem.draw(probe, round, numerics, random));
}

Inputs ordinary_inputs(const Problem& problem, const Numerics& numerics, const Random& random) {
  return draw_stored(problem, problem.probes(numerics).front(), 0, numerics, random);
}

}  // namespace kg
