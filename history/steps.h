// Finding where a noisy series moves to another level and stays there.
#pragma once
#include <vector>

#include <kernelgate/format.h>

namespace kg {

struct Step {
  Index at;  // The first value of the new level.
  double before, after;
};

struct Steps {
  std::vector<Step> steps;
  double noise = 0;  // The standard deviation about the levels.
};

// A level lasts for three values or more, so one or two spikes are no step. A step is at least
// `least`, or a third of that where it stands far above the noise.
Steps find_steps(std::vector<double> values, double least);

}  // namespace kg
