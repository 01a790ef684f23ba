#include "kernels/dot/quantize.h"

#include <cmath>

namespace kg {
namespace {

// The next number of 8 significant bits. Three such multiply exactly in fp32, which keeps the
// multiplier and the three scales exactly consistent.
double short_above(double value) {
  const double bounded = std::clamp(value > 0 ? value : 1, 0x1p-40, 0x1p40);
  return std::ceil(bounded / ulp(bf16, bounded)) * ulp(bf16, bounded);
}

// Of the finite values, and of zero.
struct Extent {
  double lowest = 0, highest = 0;

  void add(double value) {
    if (!std::isfinite(value)) return;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  double scale(IntegerRange range) const {
    return (highest - lowest) / static_cast<double>(range.highest - range.lowest);
  }
  int zero_point(IntegerRange range, double step) const {
    return static_cast<int>(
        std::min<double>(static_cast<double>(range.lowest) - std::round(lowest / step),
                         static_cast<double>(range.highest)));
  }
};

Extent extent_of(const std::vector<double>& values) {
  Extent extent;
  for (const double value : values) extent.add(value);
  return extent;
}

bool are_whole_within(const std::vector<double>& values, Index lowest, Index highest) {
  return std::ranges::all_of(values, [&](double value) {
    return value == std::round(value) && value >= static_cast<double>(lowest) &&
           value <= static_cast<double>(highest);
  });
}

// The least scale of each channel's weights.
std::vector<double> weight_steps(const std::vector<double>& weights, IntegerRange range,
                                 Index channels, Index channel_step) {
  const Index reach = range.highest - range.middle();
  if (are_whole_within(weights, -reach - 1, reach)) return std::vector<double>(channels, 1);
  std::vector<double> steps(channels);
  for (Index i = 0; i < std::ssize(weights); ++i) {
    double& step = steps[i / channel_step % channels];
    if (std::isfinite(weights[i]))
      step = std::max(step, std::abs(weights[i]) / static_cast<double>(reach));
  }
  return steps;
}

}  // namespace

IntegerRange integer_range(Format format, int bits) {
  const Index lowest = format == u8 ? 0 : -(Index{1} << (bits - 1));
  return {lowest, lowest + (Index{1} << bits) - 1};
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
  const IntegerRange input = integer_range(numerics.input);
  if (!are_whole_within(reals[kInput], input.lowest, input.highest)) {
    const Extent extent = extent_of(reals[kInput]);
    q.input_scale = static_cast<float>(short_above(extent.scale(input)));
    q.input_zero = extent.zero_point(input, q.input_scale);
  }

  const bool requantizes = numerics.output != s32;
  double gain = 1;  // The output's scale over the input's.
  if (requantizes) {
    const Extent extent = extent_of(problem.reference({}, problem.convert(reals, {}), {}).values);
    const IntegerRange output = integer_range(numerics.output);
    gain = short_above(extent.scale(output) / q.input_scale);
    q.output_scale = static_cast<float>(gain * q.input_scale);
    q.output_zero = extent.zero_point(output, q.output_scale);
  }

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
