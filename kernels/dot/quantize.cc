#include "kernels/dot/quantize.h"

#include <cmath>

namespace kg {

std::vector<double> weight_steps(const std::vector<double>& weights, IntegerRange range,
                                 Index channels, Index channel_step) {
  const Index reach = range.highest - range.middle();
  if (are_whole_within(weights, {-reach - 1, reach})) return std::vector<double>(channels, 1);
  std::vector<double> steps(channels);
  for (Index i = 0; i < std::ssize(weights); ++i) {
    double& step = steps[i / channel_step % channels];
    if (std::isfinite(weights[i]))
      step = std::max(step, std::abs(weights[i]) / static_cast<double>(reach));
  }
  return steps;
}

void set_output_range(const Epilogue& epilogue, Format output, Quantization& q) {
  const auto stored = [&](float real) {
    const double steps = round_to(s32, static_cast<double>(real) / q.output_scale);
    return static_cast<int>(round_to(output, steps + q.output_zero));
  };
  q.lowest = stored(epilogue.lowest);
  q.highest = stored(epilogue.highest);
}

Inputs quantize(const Problem& problem, const Reals& reals, const Numerics& numerics,
                Index channels, Index channel_step) {
  Inputs inputs{std::vector<Tensor>(kWeightScale + 1)};
  Quantization& q = inputs.quantization;
  const bool symmetric = numerics.arithmetic.symmetric;
  const Affine input = calibrated(reals[kInput], numerics.input, symmetric);
  q.input_scale = input.scale;
  q.input_zero = input.zero;

  // Short factors keep the multiplier and the three scales exactly consistent.
  const bool requantizes = numerics.output != s32;
  const Affine output = requantizes
                            ? covering(problem.reference({}, problem.convert(reals, {}), {}).values,
                                       numerics.output, symmetric, input.scale)
                            : Affine{input.scale};
  q.output_scale = output.scale;
  q.output_zero = output.zero;
  const double gain = double{output.scale} / input.scale;

  const IntegerRange weights = integer_range(numerics.weights, numerics.arithmetic.weight_bits);
  q.weight_zero = static_cast<int>(weights.middle());
  q.per_channel = requantizes && !numerics.arithmetic.per_tensor_scale;
  std::vector<double> scales =
      weight_steps(reals[kWeights], weights, q.per_channel ? channels : 1, channel_step);
  for (double& scale : scales) scale = short_above(scale / gain) * gain;
  if (!requantizes) q.output_scale = static_cast<float>(q.input_scale * scales.front());

  const auto scale_of = [&](Index channel) { return scales[channel % std::ssize(scales)]; };
  const auto store = [&](DotOperand which, Format format, auto steps_at) {
    inputs.tensors[which] = Tensor::generate(format, std::ssize(reals[which]), steps_at);
  };
  store(kInput, numerics.input,
        [&](Index i) { return std::round(reals[kInput][i] / q.input_scale) + q.input_zero; });
  store(kWeights, numerics.weights, [&](Index i) {
    return std::clamp(std::round(reals[kWeights][i] / scale_of(i / channel_step)) + q.weight_zero,
                      static_cast<double>(weights.lowest), static_cast<double>(weights.highest));
  });
  store(kBias, s32, [&](Index i) {
    return std::clamp(reals[kBias][i] / q.input_scale / scale_of(i), -0x1p30, 0x1p30);
  });
  problem.apply_scales(scales, numerics, inputs);
  return inputs;
}

}  // namespace kg
