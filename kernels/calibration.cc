#include "kernels/calibration.h"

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

Affine covering(const std::vector<double>& values, Format format, bool symmetric, double unit) {
  double lowest = 0;
  double highest = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  // Accumulators have no zero point, and fp32 holds 24 bits of them.
  if (format == s32)
    return {static_cast<float>(short_above(std::max(-lowest, highest) / 0x1p23)), 0};
  const IntegerRange range = integer_range(format);
  if (symmetric) {
    const double step =
        std::max(-lowest, highest) / static_cast<double>(range.highest - range.middle());
    return {static_cast<float>(unit * short_above(step / unit)), static_cast<int>(range.middle())};
  }
  const double scale = unit * short_above((highest - lowest) /
                                          static_cast<double>(range.highest - range.lowest) / unit);
  return {static_cast<float>(scale),
          static_cast<int>(round_to(format, static_cast<double>(range.lowest) - lowest / scale))};
}

Affine calibrated(const std::vector<double>& values, Format format, bool symmetric) {
  return (!symmetric || format != u8) &&
                 are_whole_within(values, integer_range(format, format == s32 ? 32 : 8))
             ? Affine{}
             : covering(values, format, symmetric);
}

}  // namespace kg
