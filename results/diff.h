// A run against a baseline or an earlier run, and the gate's verdict on it.
#pragma once
#include <optional>

#include "results/drift.h"
#include "results/run_file.h"
#include "results/threshold.h"

namespace kg {

enum class Timing : std::uint8_t { same, faster, slower, inconclusive, not_comparable };
constexpr auto names_of(Timing) {
  return std::array{"same", "faster", "slower", "inconclusive", "not_comparable"};
}

struct CaseDiff {
  std::string id;
  // Into the runs that were compared; either may be null.
  const Record* base = nullptr;
  const Record* head = nullptr;
  std::optional<Accuracy> accuracy = {};
  std::string detail = {};
  std::optional<Timing> timing = {};  // Of stored times, which are shown and never block.
  std::optional<double> time_ratio = {};
  Outcome outcome = Outcome::pass;
};

struct Diff {
  Outcome outcome = Outcome::pass;
  std::vector<std::string> incomplete;
  std::vector<std::string> unverified;  // Targets whose hardware was absent.
  std::vector<CaseDiff> cases;
};

struct DiffOptions {
  // A variant with no line at all for this architecture is held only to its limits.
  bool allow_new_variants = false;
  std::vector<Threshold> thresholds = {};
};

// Against a baseline, only the lines that `head` chose count. Against a run, all of it does.
Diff diff(const Run& base, const Run& head, const DiffOptions& options = {});

// A failure outranks a gap, which outranks a pass.
Outcome worse_of(Outcome a, Outcome b);

std::string diff_json(const Diff& diff);

}  // namespace kg
