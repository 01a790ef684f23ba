// Choosing the scale and zero point under which an integer format holds some real numbers.
#pragma once
#include <vector>

#include "kernels/format.h"

namespace kg {

// The values that an integer format holds in `bits` bits.
struct IntegerRange {
  Index lowest, highest;
  Index middle() const { return (lowest + highest + 1) / 2; }
};
IntegerRange integer_range(Format format, int bits = 8);

// real = scale * (stored - zero)
struct Affine {
  float scale = 1;
  int zero = 0;
};

// The next number of 8 significant bits. Three such multiply exactly in fp32.
double short_above(double value);

bool are_whole_within(const std::vector<double>& values, IntegerRange range);

// Covers zero and every finite value, with a scale that is `unit` times a short number. If
// `symmetric`, the zero point is the middle of the range.
Affine covering(const std::vector<double>& values, Format format, bool symmetric, double unit = 1);
// The same, but whole numbers that fit are kept as they are.
Affine calibrated(const std::vector<double>& values, Format format, bool symmetric);

}  // namespace kg
