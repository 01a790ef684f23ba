// What happened to a case.
#pragma once
#include <array>
#include <optional>
#include <string>
#include <vector>

#include <kernelgate/arithmetic.h>
#include <kernelgate/clocks.h>
#include <kernelgate/needs.h>

#include "kernels/core/error_stats.h"
#include "kernels/core/failure.h"
#include "kernels/core/variant_name.h"

namespace kg {

enum class Status : std::uint8_t { ok, failed, crashed, known_failure, unsupported, unavailable };
constexpr auto names_of(Status) {
  return std::array{"ok", "failed", "crashed", "known_failure", "unsupported", "unavailable"};
}

constexpr bool is_failure(Status status) {
  return status == Status::failed || status == Status::crashed;
}

enum class Timing : std::uint8_t { same, faster, slower, inconclusive, not_comparable };
constexpr auto names_of(Timing) {
  return std::array{"same", "faster", "slower", "inconclusive", "not_comparable"};
}

// The chance that the truth is above an interval, and again that it is below.
inline constexpr double kIntervalChance = 0.01;

// A time at the head over that at the base.
struct TimeChange {
  Timing timing = Timing::inconclusive;
  double ratio = 0;                // 0 if it was not measured.
  double lowest = 0, highest = 0;  // Its interval; 0 if there is none.
  Index pairs = 0;                 // 0 for stored times.
  std::string detail = {};
  bool operator==(const TimeChange&) const = default;
};

struct Paired {
  TimeChange change = {};
  std::string base = {};  // A commit, or a suite's path.
  double base_ns = 0;
  double threshold = 0;  // The ratio from which a slowdown blocked; 0 if it was not stored.
  double base_prepare_ns = 0;
  std::string former = {};  // The base's variant, if that has another name.
  bool operator==(const Paired&) const = default;
};

// The `problem` of a record that pools a whole edge sweep.
inline constexpr const char* kEdges = "edges";

// Starts the reason of a case that the machine declined, and not the variant.
inline constexpr std::string_view kTooLarge = "too large for this machine";

// What checking found.
struct AccuracyResult {
  Index cases = 0;           // Problems that passed.
  Index designed_cases = 0;  // Of a sweep: how many shapes its op has designed.
  int probes_version = 0;
  std::string inputs = {};  // Digest of all that decides the data; figures compare where it agrees.
  std::string outputs = {};  // Digest of the kernel's results.
  std::vector<ErrorStats> figures = {};
  std::vector<Failure> failures = {};
  std::string hint = {};  // A declaration under which the failures would pass.
  std::optional<double> snr_db = {};

  bool operator==(const AccuracyResult&) const = default;
};

// Such as "13 of 485 problems". A run of an older release does not say how many were designed.
std::string sweep_size_text(Index taken, Index designed);

// What timing found.
struct TimingResult {
  double operations = 0, bytes = 0;
  int choice = 0, candidates = 1;  // Of autotuning.
  std::optional<double> time_ns = {};
  std::vector<double> samples_ns = {};
  // Where only a summary of the samples was given: their number, and their spread over the time.
  Index repetitions = 0;
  double time_spread = 0;
  double time_margin = 0;  // In a comparison: half of the time's interval, over the time.
  double prepare_ns = 0;
  Clocks clocks = {};
  double roofline_ns = 0;  // What the machine's ceilings allow; 0 if they are not known.
  std::optional<Paired> paired = {};
  // Of a variant with a new name: against each of the base's that it may have replaced.
  std::vector<Paired> paired_with_formers = {};
  bool own_threads = false;       // It works on threads that the harness did not lend it.
  double subnormal_slowdown = 0;  // The time on subnormal inputs over the usual; 0 if not tried.
  std::string testbed = {};       // Times compare where it agrees.

  bool operator==(const TimingResult&) const = default;
};

// Where a line of a baseline came from.
struct Provenance {
  std::string commit = {};          // Whose speed was accepted,
  bool modified = false;            // and whether with uncommitted changes.
  std::string uncommitted_at = {};  // The date of that run, if no commit holds its code.
  std::string date = {};            // Of the run that last changed the line.
  // The name of the config file whose default workloads held it; empty if none's did.
  std::optional<std::string> default_of = {};

  bool operator==(const Provenance&) const = default;
};

// A case, what its variant declared, and its results.
struct Record {
  std::string op = {}, variant = {}, problem = {};
  std::string precision = {};
  Status status = Status::ok;
  std::string reason = {};

  std::string suite = {}, target = {}, architecture = {};
  bool peer = false;
  Arithmetic arithmetic = {};
  std::optional<Needs> needs = {};       // Nothing if the suite or the file does not say.
  std::optional<Needs> base_needs = {};  // The base build's, if they are narrower.
  std::string workload = {};
  std::vector<std::string> other_workloads = {};  // That hold the same problem.
  std::string name = {};                          // From the descriptor.
  Index uses = 1;                                 // 0 if its time is part of another record's.

  AccuracyResult accuracy = {};
  TimingResult timing = {};
  Provenance accepted = {};  // Only in a baseline.

  // From another project's Google Benchmark JSON: `problem` is its name, and it has no accuracy.
  bool is_foreign() const { return op.empty(); }
  std::string id() const { return is_foreign() ? problem : op + "/" + variant + "/" + problem; }
  bool ran() const { return status != Status::unsupported && status != Status::unavailable; }
  bool is_failure() const { return kg::is_failure(status); }
  std::string variant_id() const { return op + "/" + variant; }
  std::vector<std::string> workloads() const;
  double worst_z() const;
  bool operator==(const Record&) const = default;
};

}  // namespace kg
