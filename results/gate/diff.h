// A run against a baseline or an earlier run, and the gate's verdict on it.
#pragma once
#include <optional>

#include "results/format/run_file.h"
#include "results/gate/drift.h"
#include "results/gate/renames.h"
#include "results/gate/threshold.h"

namespace kg {

// A failure outranks a gap, which outranks a pass.
Outcome worse_of(Outcome a, Outcome b);

struct CaseDiff {
  std::string id;
  // Into the runs that were compared; either may be null.
  const Record* base = nullptr;
  const Record* head = nullptr;
  const Record* former = nullptr;  // For a new variant, the base's that it has replaced.

  std::optional<Accuracy> accuracy = {};
  std::string detail = {};
  Outcome accuracy_outcome = Outcome::pass;

  std::optional<TimeChange> time = {};
  bool is_paired = false;  // Otherwise `time` is against a stored one.
  std::optional<double> base_ns = {};
  std::optional<double> slower_prepare_from_ns = {};  // The base's, if the head's is much longer.
  Outcome time_outcome = Outcome::pass;

  Outcome outcome() const { return worse_of(accuracy_outcome, time_outcome); }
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
  double shared_shift = 1;  // The ratio of stored times that is put down to the machine.
};

struct DiffOptions {
  // A variant with no line at all for this architecture is held only to its limits.
  bool allow_new_variants = false;
  std::vector<Threshold> thresholds = {};
  // The ratio beyond which a case with no threshold of its own blocks. Default: the head's.
  std::optional<double> max_slowdown = {};
  bool allow_shard = false;  // One shard of several may pass, for its own cases.
  std::vector<RetiredVariant> retired = {};
};

// Against a baseline, only the lines that `head` chose count, and what it measured on a base build
// stands in for those that the baseline lacks. Against a run, all of that run counts.
Diff diff(const Run& base, const Run& head, const DiffOptions& options = {});

// A run by itself, with any paired verdicts, in the form that reports take.
Diff against_nothing(const Run& run);

std::string diff_json(const Diff& diff, const std::vector<std::string>& notes = {});

}  // namespace kg
