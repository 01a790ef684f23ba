// The timing verdicts of a diff, whose cases are matched already.
#pragma once
#include "results/gate/diff.h"

namespace kg {

// From the head's own pairings with a base build. A limit in `options` replaces the one that the
// pairing had.
void judge_paired_times(const DiffOptions& options, Diff& result);

// Paired times, and stored ones for the other cases. Times that were meant to gate, and of which
// none could be judged, make the diff incomplete.
void judge_times(const Run& base, const Run& head, DiffOptions options, Diff& result);

}  // namespace kg
