// A variant on the data of a model's layer.
#pragma once
#include "accuracy/checker.h"

namespace kg {

struct Applied {
  Tensor output = {};
  Tensor ideal = {};  // The exact result for the stored inputs, rounded once.
  Figures figures = {};
  // Those of the probe kGivenProbe need these very data; the others show on the problem's own.
  std::vector<Failure> failures = {};
};

// Only runs it.
Tensor apply(const Candidate& candidate, const Problem& problem, const Inputs& inputs, int threads);

// Also judges and guards it, and leaves in `trial` the limit that it was held to. A result that
// only the worst-case limit allows may be a subtle fault or unlucky data, so the problem's probes
// decide.
Applied apply_and_judge(const Candidate& candidate, const Problem& problem, Trial& trial,
                        int threads);

}  // namespace kg
