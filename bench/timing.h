// Timing a staged kernel with Google Benchmark.
#pragma once
#include <vector>

#include "accuracy/checker.h"

namespace benchmark {
class State;
}

namespace kg {

// A kernel on the ordinary data of its first probe, in the device's fastest memory.
class TimedCase {
 public:
  // The arguments must outlive the case.
  TimedCase(const Problem& problem, const Candidate& candidate, const Trial& trial,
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
  const Trial& trial_;
  Operand output_;
  Arithmetic arithmetic_;
  Stage stage_;
  double first_seconds_ = 0;
  bool cold_, own_threads_ = false;
  Index batch_ = 1;  // Calls between two readings of the clock.
};

Trial timing_trial(const AnyVariant& variant, const Problem& problem, std::uint64_t seed);

// How many times longer a call takes when the first input is subnormal; 0 for integer kernels.
double subnormal_slowdown(const Problem& problem, const Candidate& candidate, const Trial& trial,
                          const CheckOptions& options, double ordinary_seconds);

// Runs `body` as a benchmark with manual time. Returns the nanoseconds of an iteration in each
// repetition.
std::vector<double> run_benchmark(Index iterations, int repetitions,
                                  const std::function<void(benchmark::State&)>& body);

// Marks failures as found in timing.
std::vector<Failure> in_timed_calls(std::vector<Failure> failures, const Probe& probe);

struct Tuning {
  int choice = 0, candidates = 1;
};

// The fastest of the candidates that the variant offers through Context::choose, in `prepare` or in
// `run`.
Tuning autotune(const AnyVariant& variant, const Problem& problem, const CheckOptions& options,
                const std::function<void(int choice)>& before_each);

}  // namespace kg
