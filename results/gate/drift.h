// Whether error has grown between two measurements on the same inputs.
#pragma once
#include <string>

#include "results/format/record.h"

namespace kg {

enum class Accuracy : std::uint8_t { same, better, worse, failed, added, missing };
constexpr auto names_of(Accuracy) {
  return std::array{"same", "better", "worse", "failed", "new", "missing"};
}

struct Drift {
  Accuracy accuracy = Accuracy::same;
  std::string detail = {};
};

inline constexpr double kLeastErrorGrowth = 1.05;

// Null if `all` has none of that probe, candidate and thread count.
const ErrorStats* find_like(const std::vector<ErrorStats>& all, const ErrorStats& figures);

// Each probe of each candidate is judged by itself, and one that is worse outweighs any that are
// better. Every run has figures on one thread; those on more count where both sides have them.
Drift drift(const std::vector<ErrorStats>& base, const std::vector<ErrorStats>& head,
            double least_growth = kLeastErrorGrowth);

}  // namespace kg
