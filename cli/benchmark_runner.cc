#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "bench/timing.h"
#include "cli/runners.h"
#include "driver/execute.h"
#include "driver/serve.h"
#include "results/table.h"

namespace kg {
namespace {

// Google Benchmark 1.7 takes C strings only.
// NOLINTBEGIN(readability-redundant-string-cstr)

void set_counters(benchmark::State& state, const Record& record) {
  using benchmark::Counter;
  state.counters["FLOP/s"] = Counter(record.operations, Counter::kIsIterationInvariantRate);
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(record.bytes));
  state.counters["error_rms"] = record.figures.front().rms;
  state.counters["worst_z"] = record.worst_z();
  state.counters["misrounded"] = static_cast<double>(record.figures.front().misrounded);
}

// Google Benchmark calls a body many times in a row, so the latest case stays checked and staged.
class Benchmarks {
 public:
  explicit Benchmarks(const Plan& plan) : plan_(plan) {}

  void run(benchmark::State& state, const Case& one) {
    std::optional<Failure> failure = failure_from([&] { stage(one); });
    const Record& record = records_[&one];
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
  void stage(const Case& one) {
    if (!records_.contains(&one)) records_[&one] = verify(plan_, {&one, 1}, false).front();
    const Record& record = records_[&one];
    if (staged_ == &one || record.status != Status::ok) return;
    staged_ = nullptr;
    timed_.reset();
    const AnyVariant& variant = find_variant(record.op, record.variant);
    problem_ = problem_with(*variant.op, one.members.front().text, plan_.selection.tensors);
    trial_ = timing_trial(variant, *problem_, plan_.selection.seed);
    timed_ = std::make_unique<TimedCase>(
        *problem_, Candidate{&variant, record.choice}, trial_,
        CheckOptions{.threads = plan_.selection.threads, .cold = plan_.selection.cold});
    staged_ = &one;
  }

  const Plan& plan_;
  std::map<const Case*, Record> records_;
  bool failed_ = false;
  const Case* staged_ = nullptr;
  std::unique_ptr<Problem> problem_;
  Trial trial_;
  std::unique_ptr<TimedCase> timed_;
};

}  // namespace

Outcome run_as_benchmarks(const Plan& plan) {
  Benchmarks benchmarks(plan);
  std::set<std::string> left_out;
  for (const Case& one : plan.cases) {
    if (one.is_pooled()) continue;
    // To other readers of its output, a benchmark that is skipped with an error has failed.
    if (!one.record.ran()) {
      left_out.insert(fmt::format("{} is {}: {}", one.record.variant_id(),
                                  name_of(one.record.status), one.record.reason));
      continue;
    }
    benchmark::RegisterBenchmark(
        one.record.id().c_str(),
        [&benchmarks, &one](benchmark::State& state) { benchmarks.run(state, one); })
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
