// Runs every probe and guard of a problem on variants, in this process.
#pragma once
#include <functional>
#include <span>

#include "accuracy/stage.h"
#include "accuracy/trial.h"

namespace kg {

struct CheckOptions {
  std::uint64_t seed = 0;
  int threads = 1;
  // Draws fresh inputs until drift can be judged from this problem alone.
  bool stands_alone = true;
  bool cold = false;  // For timing.
};

struct Checked {
  std::vector<Figures> figures = {};
  std::uint64_t outputs = 0;  // A digest of the results behind the figures.
  // The first of each kind on each probe. A failure does not end the check, so that a known one
  // cannot hide another.
  std::vector<Failure> failures = {};
};

struct Candidate {
  const AnyVariant* variant;
  int choice = 0;
};

// Called with the probe before a variant runs (its index) and before the reference does (-1), so
// that a crash can be attributed.
using Announce = std::function<void(int, const std::string&)>;

// Every draw of every probe in turn, each with the placement that it is checked in.
void each_trial(const Op& op, const Problem& problem, const Numerics& numerics,
                const CheckOptions& options, const Announce& announce,
                const std::function<void(const Trial&, Placement)>& visit);

// Variants with the same Numerics share each reference. None may decline the problem.
std::vector<Checked> check(const Problem& problem, std::span<const Candidate> candidates,
                           const CheckOptions& options, const Announce& announce = {});

// What is wrong with the stage after it has run on `trial`.
std::vector<Failure> inspect(Stage& stage, const Trial& trial, const Operand& output,
                             const Arithmetic& arithmetic);

// The failure for whatever `work` throws, apart from DeviceLost: nothing can run after that.
std::optional<Failure> failure_from(const std::function<void()>& work);

}  // namespace kg
