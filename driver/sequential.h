// Deciding from as few pairs as it takes whether a case became slower. The pair is the statistical
// unit: slices inside one share its processes, and so its luck.
#pragma once
#include <functional>

#include "kernels/record.h"

namespace kg {

// One fresh pair of processes. The first two are logarithms of head over base.
struct Pair {
  double typical = 0;  // The median over slices.
  double total = 0;    // Of processor time, which rare slow calls count in.
  double seconds = 0;  // What the pair cost.
};

using NextPair = std::function<Pair()>;

inline constexpr double kDefaultSlowdown = 1.03, kStrictSlowdown = 1.01;

// A quick look. `slower` only marks a suspect, for `confirm`. `threshold` is the ratio from which a
// slowdown blocks.
TimeChange screen(const NextPair& next, double threshold);

// On new pairs. The chance of a false block is shared among the suite's `suspects`.
TimeChange confirm(const NextPair& next, double threshold, std::size_t suspects);

}  // namespace kg
