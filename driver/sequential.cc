#include "driver/sequential.h"

#include <algorithm>
#include <cmath>

#include "results/statistics.h"

namespace kg {
namespace {

// Ten looks at this chance each, shared among the suspects, keep a suite's false blocks under 1%
// however large and noisy it is, with room for t being only approximate on few pairs.
constexpr std::array<std::size_t, 10> kLooks{4, 6, 9, 13, 20, 30, 45, 68, 100, 150};
constexpr double kBlockChance = 0.0005;
// Processor time also counts interrupts, so it is held to a wider threshold.
constexpr double kLeastTotalSlowdown = 1.10;

struct Rules {
  double seconds;
  std::size_t fewest;  // Pairs that even a slow kernel gets, if it needs them.
  double chance, last_chance;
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
      return change(Timing::slower, total,
                    "in processor time, from rare slow calls or more threads");
    }
    if (total_is_high && !is_last) return change(Timing::inconclusive, typical);
    if (typical.value <= -blocks_ && typical.chance_below(0) < kBlockChance)
      return change(Timing::faster, typical);
    const bool is_same = std::abs(typical.value) < blocks_ && !total_is_high &&
                         typical.value + typical.margin(kIntervalChance) < clears_;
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
  while (true) {
    evidence.add(next());
    const std::size_t pairs = evidence.pairs();
    const bool is_last =
        pairs == kLooks.back() || (pairs >= rules.fewest && evidence.seconds() >= rules.seconds);
    if (!is_last && std::ranges::count(kLooks, pairs) == 0) continue;
    TimeChange change = evidence.look(is_last ? rules.last_chance : rules.chance, is_last);
    if (is_last || change.timing != Timing::inconclusive) return change;
  }
}

}  // namespace

TimeChange screen(const NextPair& next, double threshold) {
  return decide(next, threshold, {.seconds = 1, .fewest = 20, .chance = 0.01, .last_chance = 0.1});
}

TimeChange confirm(const NextPair& next, double threshold, std::size_t suspects) {
  const double chance = kBlockChance / static_cast<double>(suspects);
  return decide(next, threshold,
                {.seconds = 3, .fewest = 45, .chance = chance, .last_chance = chance});
}

}  // namespace kg
