#include "results/gate/stored_time.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace kg {
namespace {

constexpr double kSameWithin = 1.05;
// Two processes of one build differ by up to 12% on a quiet machine, which repetitions inside each
// never show, and by more on a shared one.
constexpr double kOwnMargin = 1.5;
constexpr double kForeignMargin = 1.15, kForeignLimit = 1.3;
// Fewer cases could all have been changed by one commit.
constexpr std::size_t kFewestForAShift = 5;
// A busy machine with the same CPU does not get slower than this. Other projects' benchmarks have
// no paired gate behind them, so they are given less.
constexpr double kLargestOwnShift = 3, kLargestForeignShift = 1.5;
constexpr double kFalseAlarms = 0.01;
constexpr Index kFewestSamples = 3;

constexpr const char* kAdvice = "pair with a base build to be sure, or accept it";

double largest_shift(const Record& head) {
  return head.is_foreign() ? kLargestForeignShift : kLargestOwnShift;
}

Index sample_count(const Record& record) {
  return std::max(record.timing.repetitions, std::ssize(record.timing.samples_ns));
}

// Centred on the stored time.
Estimate log_time(const Record& record) {
  const auto count = static_cast<double>(sample_count(record));
  Estimate estimate{0, record.timing.time_spread / std::sqrt(count), count - 1};
  if (std::ssize(record.timing.samples_ns) >= kFewestSamples) {
    std::vector<double> logs(record.timing.samples_ns.size());
    std::ranges::transform(record.timing.samples_ns, logs.begin(),
                           [](double ns) { return std::log(ns); });
    estimate = trimmed_mean(logs, logs.size() < 8 ? 0 : 0.2);
  }
  estimate.value = std::log(record.timing.time_ns.value_or(1));
  return estimate;
}

Estimate log_ratio(const Record& base, const Record& head) {
  return difference(log_time(head), log_time(base));
}

Timing direction(double ratio, double margin) {
  const double size = std::max(ratio, 1 / ratio);
  if (size > margin) return ratio > 1 ? Timing::slower : Timing::faster;
  return size <= kSameWithin ? Timing::same : Timing::inconclusive;
}

// The ratio of the quickest repetition, which a burst of other work spares.
double quietest_ratio(const Record& head, double ratio) {
  if (head.timing.samples_ns.empty()) return ratio;
  return ratio * std::ranges::min(head.timing.samples_ns) / median(head.timing.samples_ns);
}

// With no limit to go by, only what stands far out from the rest of the run is held against a case.
TimeVerdict against_the_run(const Record& head, TimeChange change, const StoredLimits& limits) {
  change.timing =
      direction(without_shift(change.ratio, limits.shift.allowed_for(head)), kOwnMargin);
  if (change.timing == Timing::slower) change.timing = Timing::inconclusive;
  const double quietest = quietest_ratio(head, change.ratio);
  const double alone = quietest / std::max(limits.shift.least, 1.0);
  if (alone < kManyTimes || quietest <= limits.threshold.value_or(1)) return {change};
  change.timing = Timing::slower;
  change.detail = fmt::format("the rest of the run did not move so; {}", kAdvice);
  return {change, Outcome::incomplete};
}

// For a case that would pass, with the shift taken out.
TimeVerdict unless_the_run_moved_too_far(const Record& head, TimeChange change,
                                         const StoredLimits& limits) {
  const double quietest = quietest_ratio(head, change.ratio);
  const double least = head.is_foreign() ? limits.shift.lowest : limits.shift.least;
  const bool has_moved =
      least > largest_shift(head) && quietest > std::min(largest_shift(head), kManyTimes);
  if (!has_moved || quietest <= limits.threshold.value_or(1)) return {change};
  change.timing = Timing::inconclusive;
  change.detail = "the whole run moved more than a busy machine explains";
  if (!head.is_foreign()) change.detail += fmt::format("; {}", kAdvice);
  return {change, Outcome::incomplete};
}

// Google Benchmark's rows must show a change beyond chance, with false alarms shared over the file.
void require_evidence(const Record& base, const Record& head, double margin, std::size_t cases,
                      TimeChange& change) {
  const Index fewest = std::min(sample_count(base), sample_count(head));
  if (fewest < kFewestSamples) {
    change.timing = Timing::inconclusive;
    change.detail = fmt::format("too few samples: {}, and {} are needed (--benchmark_repetitions)",
                                fewest, kFewestSamples);
    return;
  }
  const Estimate estimate = log_ratio(base, head);
  const double chance = std::min(estimate.chance_above(0), estimate.chance_below(0));
  const bool is_shown = change.timing == Timing::same
                            ? change.highest <= std::max(margin, kForeignMargin)
                            : chance < kFalseAlarms / static_cast<double>(cases);
  if (is_shown) return;
  change.timing = Timing::inconclusive;
  change.detail = "the repetitions are too few for how much they vary";
}

TimeVerdict against_a_limit(const Record& base, const Record& head, TimeChange change,
                            const StoredLimits& limits) {
  const std::optional<double> limit = limits.threshold ? limits.threshold : limits.max_slowdown;
  // --max-slowdown says that the machine is steady, so a shift is the code's.
  const double shift = limits.max_slowdown ? 1 : limits.shift.allowed_for(head);
  const double ratio = without_shift(change.ratio, shift);
  const double margin = limit.value_or(kForeignMargin);
  change.timing = direction(ratio, margin);
  if (head.is_foreign())
    require_evidence(base, head, margin * std::max(shift, 1.0), limits.shift.cases, change);
  if (ratio <= limit.value_or(kForeignLimit)) return {change};
  return {change, change.timing == Timing::slower ? Outcome::fail : Outcome::incomplete};
}

}  // namespace

double RunShift::allowed_for(const Record& head) const {
  if (cases < kFewestForAShift) return 1;
  // Cases that have not moved show that the others did not move with the machine.
  const double shared =
      head.is_foreign() ? std::min(typical, std::max(lowest, 1.0) * kSameWithin) : typical;
  return std::clamp(shared, 1 / largest_shift(head), largest_shift(head));
}

double without_shift(double ratio, double shift) {
  return std::clamp(ratio / shift, std::min(ratio, 1.0), std::max(ratio, 1.0));
}

RunShift shift_of(std::vector<double> ratios) {
  if (ratios.empty()) return {};
  std::ranges::sort(ratios);
  return {ratios.size(), median(ratios), ratios[(ratios.size() - 1) / 4],
          ratios[(ratios.size() - 1) / 10]};
}

TimeVerdict stored_verdict(const Record& base, const Record& head, const StoredLimits& limits) {
  TimeChange change{.ratio = head.timing.time_ns.value_or(1) / base.timing.time_ns.value_or(1)};
  if (base.timing.testbed != head.timing.testbed) {
    change.timing = Timing::not_comparable;
    return {change};
  }
  if (std::min(sample_count(base), sample_count(head)) >= kFewestSamples) {
    const double reach = std::exp(log_ratio(base, head).margin(kIntervalChance));
    change.lowest = change.ratio / reach;
    change.highest = change.ratio * reach;
  }
  // Against a baseline, a threshold is there for the paired gate, and is too keen for stored times.
  const bool has_limit = limits.max_slowdown || (limits.threshold && !limits.is_against_baseline);
  TimeVerdict verdict = has_limit || head.is_foreign() ? against_a_limit(base, head, change, limits)
                                                       : against_the_run(head, change, limits);
  if (verdict.outcome != Outcome::pass || limits.max_slowdown) return verdict;
  return unless_the_run_moved_too_far(head, verdict.change, limits);
}

}  // namespace kg
