#include "kernels/dot/quantize.h"

#include <cmath>

namespace kg {

void set_output_range(const Epilogue& epilogue, Format output, Quantization& q) {
  const auto stored = [&](float real) {
    const double steps = round_to(s32, static_cast<double>(real) / q.output_scale);
    return static_cast<int>(round_to(output, steps + q.output_zero));
  };
  q.lowest = stored(epilogue.lowest);
  q.highest = stored(epilogue.highest);
}

Encodings calibrate_dot(const Problem& problem, const Reals& reals, const Numerics& numerics,
                        Index channels, Index channel_step) {
  const Arithmetic& arithmetic = numerics.arithmetic;
  const bool requantizes = numerics.output != s32;
  Encodings encodings;
  encodings.input = calibrate(
      reals[kInput],
      {.format = numerics.input, .symmetric = arithmetic.symmetric, .keeps_whole_numbers = true});
  // Short factors keep the multiplier and the three scales exactly consistent.
  double gain = 1;
  if (requantizes) {
    const Expectation result = problem.reference({}, problem.convert(reals, {}), {});
    encodings.output = calibrate(result.values, {.format = numerics.output,
                                                 .symmetric = arithmetic.symmetric,
                                                 .unit = encodings.input.scale()});
    gain = double{encodings.output.scale()} / encodings.input.scale();
  }
  const bool is_per_channel = requantizes && !arithmetic.per_tensor_scale;
  encodings.second = calibrate(reals[kWeights], {.format = numerics.weights,
                                                 .keeps_whole_numbers = true,
                                                 .unit = gain,
                                                 .channels = is_per_channel ? channels : 1,
                                                 .channel_step = channel_step,
                                                 .bits = arithmetic.weight_bits});
  if (!requantizes)
    encodings.output = {s32, {encodings.input.scale() * encodings.second.scales.front()}};
  return encodings;
}

}  // namespace kg
