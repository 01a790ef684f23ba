// What this machine can do, and how small a slowdown can be told from its noise.
#pragma once
#include "driver/plan/plan.h"

namespace kg {

struct Sensitivity {
  std::string id;
  double time_ns = 0;
  double pair_noise = 0;  // The standard deviation of a pair's log ratio, without its outliers.
  Index trials = 0, false_alarms = 0, inconclusive = 0;
  // The least slowdown that the gate blocks 95 times in 100, as a ratio; nothing if none tried is.
  std::optional<double> detectable;
};

struct MachineCalibration {
  Machine machine;
  std::vector<std::string> warnings;
  std::vector<Sensitivity> cases;
};

// Gates a few of the plan's cases against themselves for about `seconds`. Slowdowns are replayed
// onto the pairs so recorded. Throws InputError if no case passes its checks.
MachineCalibration calibrate(const Plan& plan, double seconds);

std::string calibration_text(const MachineCalibration& calibration);
std::string calibration_json(const MachineCalibration& calibration);

}  // namespace kg
