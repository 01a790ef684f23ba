// Timing a staged kernel with Google Benchmark.
#pragma once
#include <vector>

#include "accuracy/check/checker.h"

namespace benchmark {
class State;
}

namespace kg {

// A kernel on the ordinary data of its first probe, in the device's fastest memory.
class TimedCase {
 public:
  // The arguments must outlive the case.
  TimedCase(const Problem& problem, const Candidate& candidate, const TestVector& test_vector,
            const CheckOptions& options);

  // The body of a benchmark that uses manual time.
  void measure(benchmark::State& state);
  // Nanoseconds per call, one for each repetition.
  std::vector<double> sample(double repetition_seconds = 0.008);
  // A rough time per call in seconds, enough to rank candidates.
  double estimate();
  // What the timed calls got wrong. Their time counts only if this is empty.
  std::vector<Failure> failures();

  // Whether, in `sample`, the kernel worked on threads that the harness did not lend it.
  bool own_threads() const { return own_threads_; }
  double prepare_seconds() const { return stage_.prepare_seconds(); }
  Clocks clocks() { return stage_.device().clocks(); }

 private:
  const TestVector& test_vector_;
  Stage stage_;
  double first_seconds_ = 0;
  bool cold_, own_threads_ = false;
  Index batch_ = 1;  // Calls between two readings of the clock.
};

TestVector timing_vector(const AnyVariant& variant, const Problem& problem, std::uint64_t seed);

// How many times longer a call takes when the first input is subnormal; 0 for integer kernels.
double subnormal_slowdown(const Problem& problem, const Candidate& candidate,
                          const TestVector& test_vector, const CheckOptions& options,
                          double ordinary_seconds);

// What is wrong with two calls: one into poison, which shows a kernel that skips repeated work, and
// one on what the call before it left, as in timing. If `holds_timed_result`, the last timed call
// serves as that one. `inspect` judges the stage as it is.
std::vector<Failure> recheck_after_timing(Stage& stage, const Probe& probe, bool holds_timed_result,
                                          const std::function<std::vector<Failure>()>& inspect);

struct Tuning {
  int choice = 0, candidates = 1;
};

// The fastest of the candidates that the variant offers through Context::choose, in `prepare` or in
// `run`.
Tuning autotune(const AnyVariant& variant, const Problem& problem, const CheckOptions& options,
                const std::function<void(int choice)>& before_each);

}  // namespace kg
