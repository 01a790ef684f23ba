// Runs every probe and guard of a problem on variants, in this process.
#pragma once
#include <functional>
#include <span>

#include "accuracy/check/staged_result.h"

namespace kg {

struct CheckOptions {
  std::uint64_t seed = 0;
  int threads = 1;
  // Draws fresh inputs until drift can be judged from this problem alone.
  bool stands_alone = true;
  bool cold = false;      // For timing.
  bool is_brief = false;  // Few probes and guards, and a sample of a large output.
  bool measures_gain = false;
  // Gets what should be said if the process is lost before the next call; empty for nothing.
  std::function<void(const std::string&)> remark = [](const std::string&) {};
};

struct Checked {
  std::vector<ErrorStats> figures = {};
  std::uint64_t outputs = 0;  // A digest of the results behind the figures.
  // The first of each kind on each probe. A failure does not end the check, so that a known one
  // cannot hide another.
  std::vector<Failure> failures = {};
  int choices = 1;              // How many the variant offered.
  double gain_correlation = 0;  // Of the first test vector, if it was asked for.
};

struct Candidate {
  const AnyVariant* variant;
  int choice = 0;
  // In place of `choice` alone, every one that it offers; and each also on one thread, so that its
  // figures compare with those of any other run.
  bool every_choice = false;
};

// Called before a variant runs (with its index) and before the reference does (with -1), so that a
// crash can be attributed.
using Announce = std::function<void(int variant, const std::string& probe, int choice)>;

// Every draw of every probe in turn, each with the placement that it is checked in.
void each_test_vector(const Op& op, const Problem& problem, const Numerics& numerics,
                      const CheckOptions& options, const Announce& announce,
                      const std::function<void(const TestVector&, Placement)>& visit);

// Variants with the same Numerics share each reference. None may decline the problem.
std::vector<Checked> check(const Problem& problem, std::span<const Candidate> candidates,
                           const CheckOptions& options, const Announce& announce = {});

// The failure for whatever `work` throws, apart from DeviceLost: nothing can run after that.
std::optional<Failure> failure_from(const std::function<void()>& work);

}  // namespace kg
