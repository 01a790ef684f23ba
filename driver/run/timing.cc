#include "driver/run/timing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/host.h"
#include "base/progress.h"
#include "base/statistics.h"
#include "base/table.h"
#include "driver/check/failures.h"
#include "driver/check/worker_pool.h"

namespace kg {
namespace {

// The ceilings are measured too, and the clock rate moves.
constexpr double kBeyondCeiling = 1.5;

void note_subnormal_slowdown(Run& run) {
  const auto is_slow = [](const Record& record) { return record.timing.subnormal_slowdown >= 3; };
  const auto count = std::ranges::count_if(run.records, is_slow);
  if (count == 0) return;
  const Record& worst = *std::ranges::max_element(
      run.records, {}, [](const Record& record) { return record.timing.subnormal_slowdown; });
  run.notes.push_back(
      fmt::format("{} case(s) are 3 or more times slower on subnormal inputs; {} is {:.0f} times",
                  count, worst.id(), worst.timing.subnormal_slowdown));
}

void note_throttling(Run& run) {
  std::set<std::string> causes;
  int count = 0;
  for (const Record& record : run.records) {
    causes.insert(record.timing.clocks.throttled_by.begin(),
                  record.timing.clocks.throttled_by.end());
    count += record.timing.clocks.throttled_by.empty() ? 0 : 1;
  }
  if (count == 0) return;
  run.notes.push_back(fmt::format("warning: the GPU was throttled while {} case(s) were timed: {}",
                                  count, fmt::join(causes, ", ")));
}

void note_own_threads(Run& run) {
  std::set<std::string> variants;
  for (const Record& record : run.records) {
    if (record.timing.own_threads) variants.insert(record.variant_id());
  }
  if (variants.empty()) return;
  run.notes.push_back(fmt::format("timed on all {} usable core(s), for threads of their own: {}",
                                  usable_cores(), fmt::join(variants, ", ")));
}

// The format that its multiplications take.
Format operand_format(const Record& record) {
  if (record.precision == "int8") return s8;
  const Format narrowed = record.arithmetic.operands;
  return narrowed == f16 || narrowed == bf16 ? narrowed
                                             : from_name<Format>(record.precision).value_or(f32);
}

void place_under_ceilings(const Plan& plan, const Case& test_case, Ceilings& ceilings,
                          Record& record, Run& run) {
  const Selection& selection = plan.selection;
  const int threads = record.timing.own_threads ? usable_cores() : selection.threads;
  const double peak = ceilings.operations(operand_format(record)) * threads / 1e9;
  const double bandwidth =
      ceilings.bandwidth(selection.cold ? HUGE_VAL : record.timing.bytes / threads) * threads / 1e9;
  const auto floor = [&](double operations, double bytes) {
    return std::max(peak > 0 ? operations / peak : 0, bytes / bandwidth);
  };
  const Work& least = test_case.members.front().least;
  if (peak > 0)
    record.timing.roofline_ns = rounded(floor(least.operations, record.timing.bytes), 4);
  // An output can stay in cache, wherever the inputs come from.
  const double fastest =
      std::max(floor(least.operations, 0),
               least.bytes * 1e9 / threads / ceilings.bandwidth(least.bytes / threads));
  const double time = record.timing.time_ns.value_or(0);
  if (time * kBeyondCeiling >= fastest) return;
  run.notes.push_back(
      fmt::format("warning: {} took {}, but this machine needs {} for its declared algorithm: it "
                  "may skip work or cache results",
                  record.id(), time_text(time), time_text(fastest)));
}

}  // namespace

std::vector<std::size_t> untimed_cases(const Plan& plan, const Run& run) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < plan.cases.size() && !plan.selection.no_timing; ++i) {
    const Record& record = run.records[i];
    if (record.status == Status::ok && !record.timing.time_ns && !plan.cases[i].is_pooled())
      positions.push_back(i);
  }
  return positions;
}

void set_time(Record& record, const std::vector<double>& samples_ns, double prepare_ns) {
  record.timing.samples_ns.clear();
  for (const double sample : samples_ns)
    record.timing.samples_ns.push_back(rounded(std::max(sample, 1e-3), 5));
  record.timing.time_ns = rounded(median(record.timing.samples_ns), 5);
  record.timing.prepare_ns = rounded(prepare_ns, 3);
}

void time_alone(const Plan& plan, Run& run) {
  const std::vector<std::size_t> timed = untimed_cases(plan, run);
  Progress progress("timing", timed.size(), true);
  WorkerPool workers(plan);
  for (const std::size_t i : timed) {
    const Case& test_case = plan.cases[i];
    Record& record = run.records[i];
    Request request = workers.request(Verb::time, test_case, test_case.members.front());
    request.choice = record.timing.choice;
    const VariantResult result =
        workers.run(test_case.suite, request, test_case.members.front()).front();
    add_failures(plan, test_case, result.failures, record);
    progress.advance(record.id());
    if (record.status != Status::ok) continue;
    set_time(record, result.samples_ns, result.prepare_ns);
    record.timing.clocks = result.clocks;
    record.timing.own_threads = result.own_threads;
    record.timing.subnormal_slowdown = rounded(result.subnormal_slowdown, 3);
  }
}

void review_times(const Plan& plan, Run& run) {
  Ceilings ceilings;
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    if (run.records[i].timing.time_ns && plan.cases[i].variant.on_host &&
        !plan.cases[i].is_pooled()) {
      place_under_ceilings(plan, plan.cases[i], ceilings, run.records[i], run);
    }
  }
  run.machine.ceilings = measured(ceilings, plan.selection.threads);
  note_subnormal_slowdown(run);
  note_throttling(run);
  note_own_threads(run);
  if (!plan.selection.no_timing)
    std::ranges::move(build_warnings(plan), std::back_inserter(run.notes));
}

std::vector<Ceiling> measured(const Ceilings& ceilings, int threads) {
  std::vector<Ceiling> all;
  for (const auto& [format, peak] : ceilings.peaks()) {
    if (peak > 0) all.push_back({Numerics{format}.precision(), 0, rounded(peak * threads, 3)});
  }
  for (const auto& [bytes, rate] : ceilings.bandwidths())
    all.push_back({"", bytes, rounded(rate * threads, 3)});
  return all;
}

std::vector<std::string> build_warnings(const Plan& plan) {
  std::vector<std::string> warnings;
  for (const Suite& suite : plan.suites) {
    if (!suite.hello.build.ends_with(kUnoptimised)) continue;
    warnings.push_back(
        fmt::format("warning: {} is a debug build, whose times say little", suite.path.string()));
  }
  return warnings;
}

}  // namespace kg
