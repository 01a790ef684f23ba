#include "bench/measure/timing.h"

#include <benchmark/benchmark.h>

#include <algorithm>

#include "bench/measure/processor_time.h"
#include "kernels/core/stored_inputs.h"

namespace kg {
namespace {

// Long enough for the cost of reading the clock to be under 1%.
constexpr double kHostBatchSeconds = 2e-4, kDeviceBatchSeconds = 1e-3;
constexpr double kSlowCallSeconds = 0.05;

class SampleReporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) samples.push_back(run.GetAdjustedRealTime());
    }
  }

  std::vector<double> samples;
};

// Runs `body` as a benchmark with manual time. Returns the nanoseconds of an iteration in each
// repetition.
std::vector<double> run_benchmark(Index iterations, int repetitions,
                                  const std::function<void(benchmark::State&)>& body) {
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("case", [&body](benchmark::State& state) { body(state); })
      ->UseManualTime()
      ->Unit(benchmark::kNanosecond)
      ->Iterations(iterations)
      ->Repetitions(repetitions);
  SampleReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "case");
  benchmark::ClearRegisteredBenchmarks();
  return reporter.samples;
}

}  // namespace

TimedCase::TimedCase(const Problem& problem, const Candidate& candidate,
                     const TestVector& test_vector, const CheckOptions& options)
    : test_vector_(test_vector),
      stage_(*candidate.variant, problem, test_vector.inputs,
             {Placement::timed, options.threads, candidate.choice, options.cold}),
      cold_(options.cold) {
  stage_.run();
  first_seconds_ = stage_.rough_seconds();
  const double seconds = stage_.device().is_host() ? kHostBatchSeconds : kDeviceBatchSeconds;
  if (!cold_) batch_ = std::clamp<Index>(static_cast<Index>(seconds / first_seconds_), 1, 1000);
}

void TimedCase::measure(benchmark::State& state) {
  while (state.KeepRunningBatch(batch_)) state.SetIterationTime(stage_.time(batch_));
}

std::vector<double> TimedCase::sample(double repetition_seconds) {
  const bool slow = first_seconds_ > kSlowCallSeconds;
  const double batch_seconds = slow ? first_seconds_ : stage_.time(batch_);
  const Index batches =
      std::clamp<Index>(static_cast<Index>(repetition_seconds / batch_seconds), 1, 1000);
  const int repetitions = slow ? 3 : cold_ ? 15 : 9;
  std::vector<double> samples;
  const bool spreads = spreads_over_threads([&] {
    samples = run_benchmark(cold_ ? 1 : batches * batch_, repetitions,
                            [this](benchmark::State& state) { measure(state); });
  });
  own_threads_ = spreads && !stage_.may_use_lent_threads();
  return samples;
}

double TimedCase::estimate() {
  double best = first_seconds_;
  for (int i = 0; i < 5 && first_seconds_ < kSlowCallSeconds; ++i) {
    best = std::min(best, stage_.time(batch_) / static_cast<double>(batch_));
  }
  return best;
}

std::vector<Failure> TimedCase::failures() {
  // In place, a series of calls has worked on its own results.
  return recheck_after_timing(stage_, test_vector_.probe, !stage_.works_in_place(),
                              [this] { return faults_after_run(stage_, test_vector_); });
}

std::vector<Failure> recheck_after_timing(Stage& stage, const Probe& probe, bool holds_timed_result,
                                          const std::function<std::vector<Failure>()>& inspect) {
  std::vector<Failure> failures;
  if (holds_timed_result) failures = inspect();
  if (failures.empty()) {
    stage.run();
    failures = inspect();
  }
  if (failures.empty() && !holds_timed_result) {
    stage.time(1);
    failures = inspect();
  }
  for (Failure& failure : failures) {
    failure.probe = probe.name;
    failure.message += " (in the timed calls)";
  }
  return failures;
}

TestVector timing_vector(const AnyVariant& variant, const Problem& problem, std::uint64_t seed) {
  return make_test_vector(*variant.op, problem, variant.numerics,
                          problem.probes(variant.numerics).front(), 0, seed);
}

double subnormal_slowdown(const Problem& problem, const Candidate& candidate,
                          const TestVector& test_vector, const CheckOptions& options,
                          double ordinary_seconds) {
  const Signature signature = problem.signature(candidate.variant->numerics);
  const Operand& first = signature.inputs.front();
  if (is_integer(first.format) || first.blocks != nullptr) return 0;
  TestVector subnormal{.probe = test_vector.probe, .inputs = test_vector.inputs, .expected = {}};
  const TensorView input = test_vector.inputs.tensors.front().view();
  subnormal.inputs.tensors.front() = Tensor::generate(input.format, input.size, [&](Index i) {
    return input[i] * traits(input.format).smallest_normal / 16;
  });
  return TimedCase(problem, candidate, subnormal, options).estimate() / ordinary_seconds;
}

Tuning autotune(const AnyVariant& variant, const Problem& problem, const CheckOptions& options,
                const std::function<void(int choice)>& before_each) {
  const Probe probe = problem.probes(variant.numerics).front();
  const TestVector test_vector{
      .probe = probe,
      .inputs = ordinary_inputs(problem, variant.numerics, Random(options.seed)),
      .expected = {}};
  before_each(0);
  const int candidates = [&] {
    Stage stage(variant, problem, test_vector.inputs, {.threads = options.threads});
    stage.run();
    return stage.candidates();
  }();
  std::vector<double> seconds;
  for (int choice = 0; choice < candidates && candidates > 1; ++choice) {
    before_each(choice);
    seconds.push_back(TimedCase(problem, {&variant, choice}, test_vector, options).estimate());
  }
  return {static_cast<int>(std::ranges::min_element(seconds) - seconds.begin()), candidates};
}

}  // namespace kg
