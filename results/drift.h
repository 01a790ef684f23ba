// Whether error has grown between two measurements on the same inputs.
#pragma once
#include <string>

#include "kernels/record.h"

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

// Each probe is judged by itself, and one that is worse outweighs any that are better.
Drift drift(const std::vector<Figures>& base, const std::vector<Figures>& head,
            double least_growth = kLeastErrorGrowth);

}  // namespace kg
