// Choosing the scale and zero point under which an integer format holds some real numbers.
#pragma once
#include <vector>

#include <kernelgate/arithmetic.h>
#include <kernelgate/encoding.h>

namespace kg {

// The values that an integer format holds in `bits` bits.
struct IntegerRange {
  Index lowest, highest;
  Index middle() const { return (lowest + highest + 1) / 2; }
};
IntegerRange integer_range(Format format, int bits = 8);

// The next number of 8 significant bits. Three such multiply exactly in fp32.
double short_above(double value);

bool are_whole_within(const std::vector<double>& values, IntegerRange range);

struct CalibrationRule {
  Format format;
  bool symmetric = false;            // The zero point is the middle of the range.
  bool keeps_whole_numbers = false;  // If all of them fit, with a scale of 1.
  double unit = 1;                   // Each scale is this times a short number.
  // Weights have a symmetric scale for each channel. See Encoding for the last two.
  Index channels = 0;  // 0 for an activation.
  Index channel_step = 1;
  int bits = 0;
};

// The encoding with the finest scales that cover zero and every finite value. One for a
// floating-point format changes nothing.
Encoding calibrate(const std::vector<double>& values, const CalibrationRule& rule);

// The nearest that the variant takes. It is just inside a bound, which a library may exclude.
inline double allowed_multiplier(double multiplier, const Arithmetic& arithmetic) {
  constexpr double kMargin = 1 + 0x1p-8;
  return std::clamp(multiplier, arithmetic.smallest_multiplier * kMargin,
                    arithmetic.largest_multiplier / kMargin);
}

}  // namespace kg
