// What happened to a case.
#pragma once
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kernels/arithmetic.h"
#include "kernels/clocks.h"
#include "kernels/needs.h"

namespace kg {

enum class Status : std::uint8_t { ok, failed, crashed, known_failure, unsupported, unavailable };
constexpr auto names_of(Status) {
  return std::array{"ok", "failed", "crashed", "known_failure", "unsupported", "unavailable"};
}

constexpr bool is_failure(Status status) {
  return status == Status::failed || status == Status::crashed;
}

enum class FailureKind : std::uint8_t {
  wrong_value,
  non_finite,
  unwritten_output,
  out_of_bounds,
  input_modified,
  nondeterministic,
  stale_state,
  fp_state,
  wrong_stream,
  sanitizer,
  unchecked,
  exception,
  crash,
  timeout,
  out_of_memory,
  unavailable,  // No fault of the kernel, so it becomes a record's status and is never stored.
};
constexpr auto names_of(FailureKind) {
  return std::array{"wrong_value",    "non_finite",       "unwritten_output", "out_of_bounds",
                    "input_modified", "nondeterministic", "stale_state",      "fp_state",
                    "wrong_stream",   "sanitizer",        "unchecked",        "exception",
                    "crash",          "timeout",          "out_of_memory",    "unavailable"};
}
// These take the worker down.
constexpr bool is_fatal(FailureKind kind) { return kind >= FailureKind::crash; }

// An exception too can leave a library or a GPU context broken for whatever runs next.
constexpr bool ends_worker(FailureKind kind) { return kind >= FailureKind::exception; }

// Each of these takes seconds to find.
constexpr bool is_costly(FailureKind kind) { return kind >= FailureKind::timeout; }

struct Failure {
  FailureKind kind = FailureKind::wrong_value;
  std::string probe = {};
  std::string message = {};
  std::string problem = {};
  std::string replay = {};  // A command that shows it again.
  bool known = false;       // Excused by the configuration.
  int candidate = 0;        // Of autotuning.

  std::string text() const;
  bool operator==(const Failure&) const = default;
};

// The error on one probe, of one autotuning candidate at one thread count.
struct Figures {
  std::string probe = {};
  Index samples = 0;     // Independent errors behind `rms`.
  double rms = 0;        // Of (output - reference) / sigma; in steps for integers.
  double worst_z = 0;    // Shown, never gated: reordering a sum moves it widely.
  Index misrounded = 0;  // Outputs narrower than fp32 that are not the nearest value.
  int candidate = 0;
  int threads = 1;  // 1 for a kernel that does not ask.

  // Only such figures can be pooled or compared.
  bool is_like(const Figures& other) const;
  // Such as "the normal probe of candidate 2 on 4 threads".
  std::string source() const;
  void pool(const Figures& other);
  bool operator==(const Figures&) const = default;
};

// Pools `figures` into the entry of `all` that is like it.
void pool_by_probe(std::vector<Figures>& all, const Figures& figures);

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

// Letters, digits and '_', so that a name needs no quoting in an id, a filter or a pattern.
bool is_variant_name(std::string_view name);

// Whether its target is `backend`, or its name has that as a word.
bool is_in_backend(const std::string& variant, std::string_view target, const std::string& backend);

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

  Index cases = 0;  // Problems that passed, and so stand behind `figures`.
  int probes_version = 0;
  std::string inputs = {};  // Digest of all that decides the data; figures compare where it agrees.
  std::string outputs = {};  // Digest of the kernel's results.
  std::vector<Figures> figures = {};
  std::vector<Failure> failures = {};
  std::string hint = {};  // A declaration under which the failures would pass.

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
  std::optional<double> snr_db = {};
  std::optional<Paired> paired = {};
  // Of a variant with a new name: against each of the base's that it may have replaced.
  std::vector<Paired> paired_with_formers = {};
  bool own_threads = false;       // It works on threads that the harness did not lend it.
  double subnormal_slowdown = 0;  // The time on subnormal inputs over the usual; 0 if not tried.
  std::string testbed = {};       // Times compare where it agrees.

  // In a baseline.
  std::string commit = {};          // Whose speed was accepted,
  bool modified = false;            // and whether with uncommitted changes.
  std::string uncommitted_at = {};  // The date of that run, if no commit holds its code.
  std::string date = {};            // Of the run that last changed the line.
  // The name of the config file whose default workloads held it; empty if none's did.
  std::optional<std::string> default_of = {};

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
