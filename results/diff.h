// A run against a baseline or an earlier run, and the gate's verdict on it.
#pragma once
#include <optional>

#include "results/drift.h"
#include "results/run_file.h"
#include "results/threshold.h"

namespace kg {

struct CaseDiff {
  std::string id;
  // Into the runs that were compared; either may be null.
  const Record* base = nullptr;
  const Record* head = nullptr;
  std::optional<Accuracy> accuracy = {};
  std::string detail = {};
  std::optional<TimeChange> time = {};
  std::optional<double> base_ns = {};
  Outcome outcome = Outcome::pass;

  std::optional<Timing> timing() const { return time ? std::optional(time->timing) : std::nullopt; }
  std::optional<double> time_ratio() const {
    return time && time->ratio > 0 ? std::optional(time->ratio) : std::nullopt;
  }
  const Record& record() const { return head != nullptr ? *head : *base; }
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
  std::optional<double> max_slowdown = {};  // The ratio beyond which stored times block.
};

// Against a baseline, only the lines that `head` chose count, and its paired verdicts stand in for
// stored times. Against a run, all of that run counts.
Diff diff(const Run& base, const Run& head, const DiffOptions& options = {});

// A run by itself, in the form that reports take.
Diff against_nothing(const Run& run);

// A failure outranks a gap, which outranks a pass.
Outcome worse_of(Outcome a, Outcome b);

std::string diff_json(const Diff& diff);

}  // namespace kg
