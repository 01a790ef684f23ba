// A kernel that keeps its results is right every time, and only its time gives it away.
#pragma once
#include "accuracy/check/checker.h"

namespace kg {

// A failure if, draw after draw, the first call on new activations takes several times as long as
// the second.
std::optional<Failure> find_memoization(const Problem& problem, const Candidate& candidate,
                                        int threads);

}  // namespace kg
