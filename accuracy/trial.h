// One draw of one probe, with what a correct kernel makes of it.
#pragma once
#include "kernels/op.h"

namespace kg {

struct Trial {
  Probe probe;
  int round = 0;
  Inputs inputs;
  Expectation expected;
  bool vacuous = false;  // The limit is so wide that zeros would pass.
};

// The data depend on the op, problem, probe, round and seed, and never on the variant.
Trial make_trial(const Op& op, const Problem& problem, const Numerics& numerics, const Probe& probe,
                 int round, std::uint64_t seed);

}  // namespace kg
