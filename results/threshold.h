// The project's own limits on change, for the cases whose id holds a pattern.
#pragma once
#include <optional>
#include <regex>
#include <string>
#include <vector>

namespace kg {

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
