// A variant on the data of a model's layer.
#pragma once
#include "accuracy/check/checker.h"

namespace kg {

struct LayerResult {
  Tensor output = {};
  Tensor ideal = {};  // The exact result for the stored inputs, rounded once.
  ErrorStats figures = {};
  // Those of the probe kUserInputsProbe need these very data; the others show on the problem's own.
  std::vector<Failure> failures = {};
};

// Only runs it.
Tensor run_layer(const Candidate& candidate, const Problem& problem, const Inputs& inputs,
                 int threads);

// Also judges and guards it, and leaves in `test_vector` the limit that it was held to. A result
// that only the worst-case limit allows may be a subtle fault or unlucky data, so the problem's
// probes decide.
LayerResult run_and_judge_layer(const Candidate& candidate, const Problem& problem,
                                TestVector& test_vector, int threads);

}  // namespace kg
