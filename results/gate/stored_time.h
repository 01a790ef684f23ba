// Times that were taken apart, in other processes or on other days.
#pragma once
#include "results/format/run_file.h"

namespace kg {

// A stored time this many times another is no noise, unless the whole run shares it.
inline constexpr double kManyTimes = 2.5;

// How the stored times of a whole run have moved, as ratios of head to base.
struct RunShift {
  std::size_t cases = 0;
  double typical = 1;  // The median.
  double least = 1;    // The lower quartile, which holds even if most cases have become slower.
  double lowest = 1;   // The lowest tenth.

  // As much of `typical` as is put down to the machine, for a record of this kind.
  double allowed_for(const Record& head) const;
};

RunShift shift_of(std::vector<double> ratios);
// The shift can bring a ratio nearer to 1, but never past that.
double without_shift(double ratio, double shift);

struct StoredLimits {
  std::optional<double> threshold = {}, max_slowdown = {};  // The case's own, and the command's.
  bool is_against_baseline = false;
  RunShift shift = {};
};

struct TimeVerdict {
  TimeChange change;
  Outcome outcome = Outcome::pass;
};

// Both records have a time.
TimeVerdict stored_verdict(const Record& base, const Record& head, const StoredLimits& limits);

}  // namespace kg
