// One draw of one probe, with what a correct kernel makes of it.
#pragma once
#include <kernelgate/op.h>

namespace kg {

struct TestVector {
  Probe probe;
  int round = 0;
  Inputs inputs;
  std::vector<Expectation> expected;  // Of each output.
  bool vacuous = false;  // The limit is so wide that zeros would pass. NaN still fails it.
};

// The data depend on the op, problem, probe, round and seed, and never on the variant.
TestVector make_test_vector(const Op& op, const Problem& problem, const Numerics& numerics,
                            const Probe& probe, int round, std::uint64_t seed);

// Ordinary data that differ from those of every test vector, for the guard against stale state.
Inputs other_inputs(const Problem& problem, const Numerics& numerics);

}  // namespace kg
