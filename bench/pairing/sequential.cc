#include "bench/pairing/sequential.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace kg {
namespace {

// Ten looks at this chance each, shared among the suspects, keep a suite's false blocks under 1%
// however large and noisy it is, with room for t being only approximate on few pairs.
constexpr std::array<std::size_t, 10> kLooks{4, 6, 9, 13, 20, 30, 45, 68, 100, 150};
constexpr double kBlockChance = 0.0003;
// Processor time also counts interrupts, so it is held to a wider threshold.
constexpr double kLeastTotalSlowdown = 1.10;

constexpr const char* kInProcessorTime = "in processor time, from rare slow calls or more threads";

struct Rules {
  double seconds;
  std::size_t fewest;  // Pairs that even a slow kernel gets, if it needs them.
  double chance, last_chance;
  double unsettled_seconds = 0;  // In place of `seconds`, for a case that would end unsettled.
};

class Evidence {
 public:
  explicit Evidence(double threshold)
      : blocks_(std::log(threshold)),
        clears_(std::log(threshold + std::max(0.01, (threshold - 1) * 2 / 3))),
        total_blocks_(std::max(clears_, std::log(kLeastTotalSlowdown))) {}

  void add(const Pair& pair) {
    typical_.push_back(pair.typical);
    total_.push_back(pair.total);
    seconds_ += pair.seconds;
  }
  std::size_t pairs() const { return typical_.size(); }
  double seconds() const { return seconds_; }

  TimeChange look(double chance, bool is_last) const {
    const Estimate typical = trimmed_mean(typical_, 0.2);
    const Estimate total = trimmed_mean(total_, 0);
    if (typical.value >= blocks_ && typical.chance_above(0) < chance)
      return change(Timing::slower, typical);
    const bool total_is_high = total.value >= total_blocks_;
    if (total_is_high && total.chance_above(blocks_) < chance / 10) {
      return change(Timing::slower, total, kInProcessorTime);
    }
    if (total_is_high && is_last && total.chance_above(blocks_) < kIntervalChance)
      return change(Timing::inconclusive, total, kInProcessorTime);
    if (total_is_high && !is_last) return change(Timing::inconclusive, typical);
    if (typical.value <= -blocks_ &&
        typical.chance_below(0) < (is_last ? kIntervalChance : kBlockChance))
      return change(Timing::faster, typical);
    // At the end, one that is surely no slower has been judged, even if it may be faster.
    const bool is_near = is_last ? typical.value < blocks_ : std::abs(typical.value) < blocks_;
    const bool is_same =
        is_near && !total_is_high && typical.value + typical.margin(kIntervalChance) < clears_;
    return change(is_same ? Timing::same : Timing::inconclusive, typical);
  }

 private:
  TimeChange change(Timing timing, const Estimate& estimate, const char* detail = "") const {
    const double margin = std::min(estimate.margin(kIntervalChance), 10.0);
    const auto ratio = [&](double shift) { return rounded(std::exp(estimate.value + shift), 5); };
    return {timing, ratio(0), ratio(-margin), ratio(margin), std::ssize(typical_), detail};
  }

  double blocks_, clears_, total_blocks_;
  std::vector<double> typical_, total_;
  double seconds_ = 0;
};

TimeChange decide(const NextPair& next, double threshold, const Rules& rules) {
  Evidence evidence(threshold);
  double seconds = rules.seconds;
  while (true) {
    evidence.add(next());
    const std::size_t pairs = evidence.pairs();
    const bool is_last =
        pairs == kLooks.back() || (pairs >= rules.fewest && evidence.seconds() >= seconds);
    if (!is_last && std::ranges::count(kLooks, pairs) == 0) continue;
    TimeChange change = evidence.look(is_last ? rules.last_chance : rules.chance, is_last);
    if (change.timing != Timing::inconclusive) return change;
    if (!is_last) continue;
    const bool has_time = pairs < kLooks.back() && evidence.seconds() < rules.unsettled_seconds;
    if (!has_time || !is_unsettled(change, threshold)) return change;
    seconds = rules.unsettled_seconds;
  }
}

}  // namespace

TimeChange screen(const NextPair& next, double threshold) {
  return decide(next, threshold, {.seconds = 1, .fewest = 20, .chance = 0.01, .last_chance = 0.1});
}

TimeChange confirm(const NextPair& next, double threshold, std::size_t suspects) {
  const double chance = kBlockChance / static_cast<double>(suspects);
  return decide(next, threshold,
                {.seconds = 3,
                 .fewest = 45,
                 .chance = chance,
                 .last_chance = chance,
                 .unsettled_seconds = 30});
}

}  // namespace kg
