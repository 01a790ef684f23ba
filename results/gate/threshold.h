// The project's own limits on change, for the cases whose id holds a pattern.
#pragma once
#include <optional>
#include <regex>
#include <string>
#include <vector>

#include "results/format/record.h"

namespace kg {

// The ratios from which a paired slowdown blocks.
inline constexpr double kDefaultSlowdown = 1.03, kStrictSlowdown = 1.01;

// Whether a paired time is neither a slowdown nor a pass: its estimate is past the threshold, or
// its interval is so wide that it would hide a slowdown well past that.
inline bool is_unsettled(const TimeChange& change, double threshold) {
  // A noisy estimate of a 10% slowdown is often under 3%, but its interval hardly ever ends under
  // 8%.
  constexpr double kWellPast = 1.05;
  return change.timing == Timing::inconclusive &&
         (change.ratio >= threshold || change.highest >= threshold * kWellPast);
}

// As ratios of head to base.
struct Threshold {
  std::regex id;
  std::optional<double> slowdown, error_growth;
};

// The last entry that matches and sets `which` decides.
inline std::optional<double> threshold_for(const std::vector<Threshold>& thresholds,
                                           const std::string& id,
                                           std::optional<double> Threshold::* which) {
  std::optional<double> found;
  for (const Threshold& threshold : thresholds) {
    if (threshold.*which && std::regex_search(id, threshold.id)) found = threshold.*which;
  }
  return found;
}

}  // namespace kg
