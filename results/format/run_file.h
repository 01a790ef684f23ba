// Run files and baselines: one JSON format, a record a line.
#pragma once
#include <filesystem>
#include <string>
#include <vector>

#include "results/format/record.h"

namespace kg {

inline constexpr int kFormat = 1;

// What a run was asked to cover, which decides whether a baseline case is gone or just not chosen.
struct Scope {
  std::vector<std::string> suites = {};  // Empty unless suites were named on the command line.
  std::vector<std::string> ops = {};     // Empty for all.
  std::string variants = {};             // A regular expression; empty for all.
  std::vector<std::string> workloads = {};
  std::vector<std::string> left_out = {};  // As "op/variant": those that `variants` did not match.
  // The config file's name and its default workloads, and whether the run took those.
  std::string config = {};
  std::vector<std::string> defaults = {};
  bool by_default = false;

  bool operator==(const Scope&) const = default;
};

struct Testbed {
  std::string id, description;

  bool operator==(const Testbed&) const = default;
};

// Operations a second in a precision or, without one, bytes a second over a working set of `bytes`.
struct Ceiling {
  std::string precision;
  double bytes = 0, rate = 0;
  bool operator==(const Ceiling&) const = default;
};

struct Machine {
  std::string cpu = {};
  std::vector<std::string> architectures = {};  // Of the host, and of each device present.
  std::vector<Testbed> testbeds = {};
  std::vector<Ceiling> ceilings = {};
  bool huge_pages = false;  // Under the operands of paired timing.

  bool operator==(const Machine&) const = default;
};

inline constexpr Index kMostShards = 10000;

struct Shard {
  Index number = 1, count = 1;        // From 1.
  std::vector<std::string> all = {};  // The cases of every shard.
  bool operator==(const Shard&) const = default;
};

// Of kernelgate itself, as the command or a suite was built with it.
struct Version {
  std::string release = {}, commit = {};  // Empty where they are not known.
  int protocol = 0;

  // Such as "0.1.0, commit 6b2ac9d8e1f0, protocol 3".
  std::string text() const;
  bool operator==(const Version&) const = default;
};

struct ProgramVersion {
  std::string program;  // "kernelgate", or a suite's name.
  Version version;
  bool operator==(const ProgramVersion&) const = default;
};

inline constexpr const char* kAgainstBaseline = "baseline";

struct Run {
  bool is_baseline = false;  // Then only `records` is stored.
  std::string commit = {};
  bool modified = false;                         // The checkout had uncommitted changes.
  std::vector<std::string> modified_files = {};  // The first few of those.
  std::string date = {};
  std::vector<ProgramVersion> versions = {};
  Machine machine = {};
  Scope scope = {};
  Index seed = 0;
  bool one_draw = false;  // Of each probe, so its figures are too few for a baseline.
  std::optional<Shard> shard = {};
  // Of a gate, so that `diff` and `accept` judge its run file as it did.
  std::string against = {};  // What it paired with: a commit, a suite's path or kAgainstBaseline.
  std::optional<double> max_slowdown = {};  // As a ratio.
  std::vector<Record> base_records = {};    // Measured on the base, where the baseline has no line.
  // In a history.
  Index published = 0;  // Microseconds since 1970.
  std::string subject = {};

  std::vector<std::string> incomplete = {};  // Why the run cannot count as a pass.
  std::vector<std::string> notes = {};
  std::vector<std::string> expected = {};  // The id of every case selected.
  std::vector<Record> records = {};

  bool is_one_of_several_shards() const { return shard && shard->count > 1; }
  bool operator==(const Run&) const = default;
};

enum class Outcome : std::uint8_t { pass = 0, fail = 1, bad_input = 2, incomplete = 3 };
constexpr auto names_of(Outcome) { return std::array{"pass", "fail", "bad_input", "incomplete"}; }

constexpr const char* verdict_word(Outcome outcome) {
  return std::array{"PASS", "FAIL", "BAD INPUT", "INCOMPLETE"}.at(
      static_cast<std::size_t>(outcome));
}

Outcome outcome_of(const Run& run);
// For a run that is one of several shards.
std::string why_a_shard_cannot_pass(const Run& run);

std::string run_text(const Run& run);
// Also reads Google Benchmark's JSON. Throws InputError with the file and line.
Run read_run(const std::filesystem::path& path);
// The same, from text that errors cite as `source`.
Run parse_run(std::string text, const std::string& source);

}  // namespace kg
