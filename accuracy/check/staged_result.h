// Judging what a kernel has left on a stage.
#pragma once
#include "accuracy/check/test_vector.h"
#include "accuracy/harness/stage.h"

namespace kg {

struct OutputsJudgement {
  // One for each output. That of the first has the probe's name, and the others PROBE.OUTPUT.
  std::vector<ErrorStats> figures;
  std::vector<Failure> failures;
};

// Of a stage that has run on `test_vector`.
OutputsJudgement judge_outputs(Stage& stage, const TestVector& test_vector);

// The failures of those outputs, and then what else the kernel has damaged.
std::vector<Failure> faults_after_run(Stage& stage, const TestVector& test_vector);

// What a first call on a test vector gave.
struct FirstResult {
  std::uint64_t digest = 0;
  bool was_right = false;
};

// Whether the stage's latest call gave that again. From a kernel that is not deterministic, any
// right result will do.
bool repeats(Stage& stage, const TestVector& test_vector, const FirstResult& first);

// The same as a failure, for a stage whose latest call was Stage::run_after.
std::optional<Failure> stale_state(Stage& stage, const TestVector& test_vector,
                                   const FirstResult& first);

}  // namespace kg
