// Deciding from as few pairs as it takes whether a case became slower. The pair is the statistical
// unit: slices inside one share its processes, and so its luck.
#pragma once
#include <functional>

#include "results/gate/threshold.h"

namespace kg {

// One fresh pair of processes. The first two are logarithms of head over base.
struct Pair {
  double typical = 0;  // The median over slices.
  double total = 0;    // Of processor time, which rare slow calls count in.
  double seconds = 0;  // What the pair cost.
};

using NextPair = std::function<Pair()>;

// A quick look. `threshold` is the ratio from which a slowdown blocks.
TimeChange screen(const NextPair& next, double threshold);

// Whether a screened case needs `confirm`. A short screening can miss a noisy slowdown by chance.
inline bool is_suspect(const TimeChange& screened) {
  return screened.timing == Timing::slower || screened.timing == Timing::inconclusive;
}

// On new pairs, and for longer while it is unsettled. The chance of a false block is shared among
// the suite's `suspects`.
TimeChange confirm(const NextPair& next, double threshold, std::size_t suspects);

}  // namespace kg
