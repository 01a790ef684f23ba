#pragma once
#include <cmath>

#include "accuracy/check/checker.h"

namespace kg {

// What stands for no noise at all.
inline constexpr double kExactDb = 300;

// Sums the powers behind a signal-to-noise ratio.
class SignalAndNoise {
 public:
  // A NaN or an infinity is no noise if both have it, and otherwise the most.
  void add(double actual, double truth) {
    if (std::isfinite(truth)) signal_ += truth * truth;
    if (actual != truth && !(std::isnan(actual) && std::isnan(truth)))
      noise_ += (actual - truth) * (actual - truth);
  }
  // Within kExactDb either way.
  double decibels() const;

 private:
  double signal_ = 0, noise_ = 0;
};

// The signal-to-noise ratio of a kernel's output, in decibels, against the fp64 result on the data
// before they were rounded or quantized to its formats. So it compares precision modes, where the
// limit compares a kernel with its own mode.
class NoiseMeter {
 public:
  // It holds the data in fp64, beside what a check needs.
  static bool can_afford(const Problem& problem);
  NoiseMeter(const Problem& problem, const CheckOptions& options);

  double snr_db(const Candidate& candidate) const;

 private:
  const Problem& problem_;
  int threads_;
  Reals reals_;
  std::vector<double> truth_;
};

}  // namespace kg
