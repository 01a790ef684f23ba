#include "kernels/dot/limit.h"

#include <cmath>

namespace kg {

DotLimit::DotLimit(const Epilogue& epilogue, const Inputs& inputs, const Numerics& numerics,
                   bool exact)
    : epilogue_(epilogue),
      numerics_(numerics),
      q_(inputs.quantization),
      exact_(exact),
      roundoff_(unit_roundoff(numerics.arithmetic.accumulator)),
      narrowing_(narrowing_roundoff(numerics.arithmetic)),
      underflow_(std::max(ulp(numerics.arithmetic.accumulator, 0),
                          ulp(numerics.arithmetic.intermediates, 0)) /
                 2),
      bias_(inputs.tensors[kBias].view().values()),
      multipliers_(inputs.tensors[kMultiplier].view().values()) {}

Allowed DotLimit::real(DotSums sums, Index channel) const {
  const double bias = bias_.empty() ? 0 : bias_[channel];
  const double sum = sums.dot + bias;
  const double value = epilogue_.activate(sum);
  if (exact_) return {round_to(numerics_.output, value), 0};
  if (!std::isfinite(sum)) {
    const float sigma = numerics_.arithmetic.non_finite_unspecified ? kUnspecified : 0.0F;
    return {value, sigma};
  }
  const double growth = error_growth(sums.terms + (bias != 0 ? 1 : 0), numerics_.arithmetic);
  const double magnitude = std::sqrt(sum * sum + sums.squares + bias * bias);
  if (magnitude == 0) return {value, 0};
  return {value, (roundoff_ * growth + narrowing_) * magnitude + underflow_ * growth};
}

Allowed DotLimit::integer(double dot, Index channel) const {
  constexpr double kFewRoundings =
      4 * unit_roundoff(f32);             // To convert, add the bias, scale and add the zero point.
  constexpr double kExactInF32 = 0x1p24;  // Every whole number below it is.
  const Arithmetic& arithmetic = numerics_.arithmetic;
  const double bias = bias_.empty() ? 0 : bias_[channel];
  const double multiplier = multipliers_.empty() ? 1 : multipliers_[channel];
  const double scaled = (dot + bias) * multiplier;
  const double steps = exact_ ? round_by(arithmetic.rounding, scaled) : scaled;
  const double value = std::clamp<double>(steps + q_.output_zero, q_.lowest, q_.highest);

  const double size = (std::abs(dot) + std::abs(bias)) * multiplier + std::abs(q_.output_zero);
  double slack = kFewRoundings * size;
  if (numerics_.output == s32) {
    if (!arithmetic.f32_epilogue || size < kExactInF32) slack = 0;
  } else if (arithmetic.rounding == Rounding::nearest) {
    slack += binade(multiplier);  // Fixed-point requantization rounds twice.
  }
  // A result far outside the range must saturate, whatever error it had.
  if (std::abs(steps + q_.output_zero - value) > slack + 1) slack = 0;
  return {value, slack / kLimitInSigmas};
}

}  // namespace kg
