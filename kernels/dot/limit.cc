#include "kernels/dot/limit.h"

#include <cmath>

namespace kg {

std::vector<double> quantization_noise(std::span<const double> rows, Index depth,
                                       const quantized& activations) {
  const Index block = activations.block == 0 ? depth : activations.block;
  const double highest_integer = std::ldexp(1.0, activations.bits - 1) - 1;
  std::vector<double> variances;
  variances.reserve(rows.size());
  for (Index start = 0; start < std::ssize(rows); start += depth) {
    for (Index first = 0; first < depth; first += block) {
      const auto values = rows.subspan(start + first, std::min(block, depth - first));
      double largest = 0;
      for (const double value : values) largest = std::max(largest, std::abs(value));
      const double step = largest / highest_integer;
      const double of_scale = step == 0 ? 0
                                        : std::max(unit_roundoff(activations.scale),
                                                   ulp(activations.scale, 0) / 2 / step);
      for (const double value : values)
        variances.push_back(value == 0 ? 0
                                       : step * step / 12 + of_scale * of_scale * value * value);
    }
  }
  return variances;
}

DotLimit::DotLimit(const Epilogue& epilogue, const Inputs& inputs, const Numerics& numerics,
                   bool exact)
    : epilogue_(epilogue),
      numerics_(numerics),
      q_(inputs.quantization),
      exact_(exact),
      narrowing_(narrowing_roundoff(numerics.arithmetic)),
      underflow_(std::max(ulp(numerics.arithmetic.accumulator, 0),
                          ulp(numerics.arithmetic.intermediates, 0)) /
                 2),
      bias_(inputs.tensors[kBias].view().values()),
      multipliers_(inputs.tensors[kMultiplier].view().values()),
      addend_(epilogue.add ? inputs.tensors[kAddend].view() : TensorView()) {}

Allowed DotLimit::real(DotSums sums, Index channel, double addend) const {
  const double bias = bias_.empty() ? 0 : bias_[channel];
  const double sum = sums.dot + bias + addend;
  const double value = epilogue_.activate(sum);
  if (exact_) return {round_to(numerics_.output, value), 0};
  if (!std::isfinite(sum)) {
    const float sigma = numerics_.arithmetic.non_finite_unspecified ? kUnspecified : 0.0F;
    return {value, sigma};
  }
  const double terms = sums.terms + (bias != 0 ? 1 : 0) + (addend != 0 ? 1 : 0);
  const double magnitude = std::sqrt(sum * sum + sums.squares + bias * bias + addend * addend);
  if (magnitude == 0) return {value, 0};
  const double of_rounding = (sum_sigma(terms, numerics_.arithmetic) + narrowing_) * magnitude +
                             underflow_ * error_growth(terms, numerics_.arithmetic);
  // This is the real noise and no bound on it, so the limit lies further out in its tail.
  constexpr double kMarginOnNoise = 1.3;
  return {value,
          sums.noise == 0 ? of_rounding : of_rounding + kMarginOnNoise * std::sqrt(sums.noise)};
}

Allowed DotLimit::integer(double dot, Index channel, double offset) const {
  constexpr double kFewRoundings =
      4 * unit_roundoff(f32);             // To convert, add the bias, scale and add the zero point.
  constexpr double kExactInF32 = 0x1p24;  // Every whole number below it is.
  const Arithmetic& arithmetic = numerics_.arithmetic;
  const double bias = bias_.empty() ? 0 : bias_[channel];
  const double multiplier = multipliers_.empty() ? 1 : multipliers_[channel];
  const double scaled = (dot + bias) * multiplier;
  const double steps = exact_ ? round_by(arithmetic.rounding, scaled) : scaled;
  const double value = std::clamp<double>(steps + offset, q_.lowest, q_.highest);

  const double size = (std::abs(dot) + std::abs(bias)) * multiplier + std::abs(offset);
  double slack = kFewRoundings * size;
  if (numerics_.output == s32) {
    if (!arithmetic.f32_epilogue || size < kExactInF32) slack = 0;
  } else if (arithmetic.rounding == Rounding::nearest) {
    slack += binade(multiplier);  // Fixed-point requantization rounds twice.
  }
  // A result far outside the range must saturate, whatever error it had.
  if (std::abs(steps + offset - value) > slack + 1) slack = 0;
  return {value, slack / kLimitInSigmas};
}

}  // namespace kg
