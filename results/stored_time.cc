#include "results/stored_time.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "results/statistics.h"

namespace kg {
namespace {

constexpr double kSameWithin = 1.05;
// Two processes of one build differ by up to 12%, which repetitions inside each never show.
constexpr double kOwnMargin = 1.25;
constexpr double kForeignMargin = 1.15;
constexpr double kFalseAlarms = 0.01;
constexpr Index kFewestSamples = 3;

Index sample_count(const Record& record) {
  return std::max(record.repetitions, std::ssize(record.samples_ns));
}

// Centred on the stored time.
Estimate log_time(const Record& record) {
  const auto count = static_cast<double>(sample_count(record));
  Estimate estimate{0, record.time_spread / std::sqrt(count), count - 1};
  if (std::ssize(record.samples_ns) >= kFewestSamples) {
    std::vector<double> logs(record.samples_ns.size());
    std::ranges::transform(record.samples_ns, logs.begin(), [](double ns) { return std::log(ns); });
    estimate = trimmed_mean(logs, logs.size() < 8 ? 0 : 0.2);
  }
  estimate.value = std::log(record.time_ns.value_or(1));
  return estimate;
}

}  // namespace

TimeChange stored_change(const Record& base, const Record& head, std::optional<double> margin,
                         std::size_t cases) {
  TimeChange change{.ratio = head.time_ns.value_or(1) / base.time_ns.value_or(1)};
  if (base.testbed != head.testbed) {
    change.timing = Timing::not_comparable;
    return change;
  }
  const double beyond = margin.value_or(head.is_foreign() ? kForeignMargin : kOwnMargin);
  const double size = std::max(change.ratio, 1 / change.ratio);
  change.timing = size > beyond         ? (change.ratio > 1 ? Timing::slower : Timing::faster)
                  : size <= kSameWithin ? Timing::same
                                        : Timing::inconclusive;
  const Index fewest = std::min(sample_count(base), sample_count(head));
  if (fewest < kFewestSamples) {
    if (!head.is_foreign()) return change;
    change.timing = Timing::inconclusive;
    change.detail = fmt::format("too few samples: {}, and {} are needed (--benchmark_repetitions)",
                                fewest, kFewestSamples);
    return change;
  }
  const Estimate log_ratio = difference(log_time(head), log_time(base));
  const double reach = std::exp(log_ratio.margin(kIntervalChance));
  change.lowest = change.ratio / reach;
  change.highest = change.ratio * reach;
  if (!head.is_foreign()) return change;
  const double chance = std::min(log_ratio.chance_above(0), log_ratio.chance_below(0));
  const bool is_shown = change.timing == Timing::same
                            ? change.highest <= std::max(beyond, kForeignMargin)
                            : chance < kFalseAlarms / static_cast<double>(cases);
  if (!is_shown) {
    change.timing = Timing::inconclusive;
    change.detail = "the repetitions are too few for how much they vary";
  }
  return change;
}

}  // namespace kg
