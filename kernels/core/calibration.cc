#include "kernels/core/calibration.h"

#include <cmath>

namespace kg {

IntegerRange integer_range(Format format, int bits) {
  const Index lowest = format == u8 ? 0 : -(Index{1} << (bits - 1));
  return {lowest, lowest + (Index{1} << bits) - 1};
}

double short_above(double value) {
  const double bounded = std::clamp(value > 0 ? value : 1, 0x1p-40, 0x1p40);
  return std::ceil(bounded / ulp(bf16, bounded)) * ulp(bf16, bounded);
}

bool are_whole_within(const std::vector<double>& values, IntegerRange range) {
  return std::ranges::all_of(values, [&](double value) {
    return value == std::round(value) && value >= static_cast<double>(range.lowest) &&
           value <= static_cast<double>(range.highest);
  });
}

namespace {

// An accumulator has no zero point, and fp32 holds 24 bits of it.
constexpr double kAccumulatorReach = 0x1p23;

Encoding calibrate_activation(const std::vector<double>& values, const CalibrationRule& rule) {
  const Format format = rule.format;
  const IntegerRange range = integer_range(format, format == s32 ? 32 : 8);
  const bool allows_zero_point_0 = !rule.symmetric || format != u8;
  if (rule.keeps_whole_numbers && allows_zero_point_0 && are_whole_within(values, range))
    return {format};
  double lowest = 0;
  double highest = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  const double largest = std::max(-lowest, highest);
  if (format == s32) return {format, {short_above(largest / kAccumulatorReach)}};
  const double step = rule.symmetric
                          ? largest / static_cast<double>(range.highest - range.middle())
                          : (highest - lowest) / static_cast<double>(range.highest - range.lowest);
  const double scale = rule.unit * short_above(step / rule.unit);
  const double zero_point =
      rule.symmetric ? static_cast<double>(range.middle())
                     : round_to(format, static_cast<double>(range.lowest) - lowest / scale);
  return {format, {round_to(f32, scale)}, static_cast<int>(zero_point)};
}

Encoding calibrate_weights(const std::vector<double>& values, const CalibrationRule& rule) {
  const IntegerRange range = integer_range(rule.format, rule.bits);
  const Index reach = range.highest - range.middle();
  const bool is_kept = rule.keeps_whole_numbers && are_whole_within(values, {-reach - 1, reach});
  std::vector<double> scales(rule.channels, is_kept ? 1 : 0);
  for (Index i = 0; i < std::ssize(values) && !is_kept; ++i) {
    double& scale = scales[i / rule.channel_step % rule.channels];
    if (std::isfinite(values[i]))
      scale = std::max(scale, std::abs(values[i]) / static_cast<double>(reach));
  }
  // A channel of next to no weights still has to hold its bias, which is in steps of its scale.
  constexpr double kLeastShareOfLargestScale = 0x1p-10;
  const double least = std::ranges::max(scales) * kLeastShareOfLargestScale;
  for (double& scale : scales) scale = rule.unit * short_above(std::max(scale, least) / rule.unit);
  return {rule.format, scales, static_cast<int>(range.middle()), rule.channel_step, rule.bits};
}

}  // namespace

Encoding calibrate(const std::vector<double>& values, const CalibrationRule& rule) {
  if (!is_integer(rule.format)) return {rule.format};
  return rule.channels == 0 ? calibrate_activation(values, rule) : calibrate_weights(values, rule);
}

}  // namespace kg
