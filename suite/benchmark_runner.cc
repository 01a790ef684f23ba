#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "base/table.h"
#include "bench/measure/timing.h"
#include "driver/check/records.h"
#include "suite/runners.h"
#include "suite/serve.h"

namespace kg {
namespace {

// Google Benchmark 1.7 takes C strings only.
// NOLINTBEGIN(readability-redundant-string-cstr)

void set_counters(benchmark::State& state, const Record& record) {
  using benchmark::Counter;
  state.counters["FLOP/s"] = Counter(record.timing.operations, Counter::kIsIterationInvariantRate);
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(record.timing.bytes));
  state.counters["error_rms"] = record.accuracy.figures.front().rms;
  state.counters["worst_z"] = record.worst_z();
  state.counters["misrounded"] = static_cast<double>(record.accuracy.figures.front().misrounded);
}

// Google Benchmark calls a body many times in a row, so the latest case stays checked and staged.
class Benchmarks {
 public:
  explicit Benchmarks(const Plan& plan) : plan_(plan) {}

  void run(benchmark::State& state, const Case& test_case) {
    std::optional<Failure> failure = failure_from([&] { stage(test_case); });
    const Record& record = records_[&test_case];
    if (!failure && record.status == Status::ok) {
      failure = failure_from([&] {
        timed_->measure(state);
        if (const auto wrong = timed_->failures(); !wrong.empty())
          throw std::runtime_error(wrong.front().message);
      });
    }
    failed_ |= failure || record.is_failure();
    if (failure) return state.SkipWithError(failure->message.c_str());
    if (record.status != Status::ok) {
      return state.SkipWithError(
          (std::string(name_of(record.status)) + ": " + record.reason).c_str());
    }
    set_counters(state, record);
  }

  bool failed() const { return failed_; }

 private:
  void stage(const Case& test_case) {
    if (!records_.contains(&test_case))
      records_[&test_case] = check_into_records(plan_, {&test_case, 1}, false).front();
    const Record& record = records_[&test_case];
    if (staged_ == &test_case || record.status != Status::ok) return;
    staged_ = nullptr;
    timed_.reset();
    const AnyVariant& variant = find_variant(record.op, record.variant);
    problem_ = problem_with(*variant.op, test_case.members.front().text, plan_.selection.tensors);
    test_vector_ = timing_vector(variant, *problem_, plan_.selection.seed);
    timed_ = std::make_unique<TimedCase>(
        *problem_, Candidate{&variant, record.timing.choice}, test_vector_,
        CheckOptions{.threads = plan_.selection.threads, .cold = plan_.selection.cold});
    staged_ = &test_case;
  }

  const Plan& plan_;
  std::map<const Case*, Record> records_;
  bool failed_ = false;
  const Case* staged_ = nullptr;
  std::unique_ptr<Problem> problem_;
  TestVector test_vector_;
  std::unique_ptr<TimedCase> timed_;
};

}  // namespace

Outcome run_as_benchmarks(const Plan& plan) {
  Benchmarks benchmarks(plan);
  std::set<std::string> left_out;
  for (const Case& test_case : plan.cases) {
    if (test_case.is_pooled()) continue;
    // To other readers of its output, a benchmark that is skipped with an error has failed.
    if (!test_case.record.ran()) {
      left_out.insert(fmt::format("{} is {}: {}", test_case.record.variant_id(),
                                  name_of(test_case.record.status), test_case.record.reason));
      continue;
    }
    benchmark::RegisterBenchmark(
        test_case.record.id().c_str(),
        [&benchmarks, &test_case](benchmark::State& state) { benchmarks.run(state, test_case); })
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  for (const std::string& note : left_out) fmt::print(stderr, "note: {}\n", printable(note));
  bool is_complete = matched > 0;
  for (const std::string& target : plan.config.required_targets) {
    const std::string gap = why_no_suite_runs(plan, target);
    if (!gap.empty()) fmt::print(stderr, "incomplete: {}\n", printable(gap));
    is_complete &= gap.empty();
  }
  if (benchmarks.failed()) return Outcome::fail;
  return is_complete ? Outcome::pass : Outcome::incomplete;
}

// NOLINTEND(readability-redundant-string-cstr)

}  // namespace kg
