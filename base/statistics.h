// Estimates with their uncertainty, by Student's t.
#pragma once
#include <vector>

namespace kg {

struct Estimate {
  double value = 0;
  double error = 0;  // Standard.
  double freedom = 1;

  // One-sided: the chance of a value this high if the truth were `level`.
  double chance_above(double level) const;
  double chance_below(double level) const { return 1 - chance_above(level); }
  // The truth is further above the value than this with the given chance, and likewise below.
  double margin(double chance) const;
};

// Of one value or more.
double median(std::vector<double> values);

// Drops `share` of the values at each end. The error comes from the winsorised variance (Tukey and
// McLaughlin). Needs two values or more.
Estimate trimmed_mean(std::vector<double> values, double share);

// a - b, for independent estimates (Welch).
Estimate difference(const Estimate& a, const Estimate& b);

// To this many significant digits, which keeps stored figures short. Not for negative values.
double rounded(double value, int digits);

}  // namespace kg
