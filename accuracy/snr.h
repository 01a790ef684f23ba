#pragma once
#include "accuracy/checker.h"

namespace kg {

// Of two powers, within 300 either way. Noise that is NaN counts as the most.
inline constexpr double kExactDb = 300;
double decibels(double signal, double noise);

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
