// kernelgate.toml
#pragma once
#include <filesystem>
#include <optional>
#include <regex>
#include <string>
#include <vector>

#include "driver/plan/shape_file.h"
#include "results/format/record.h"
#include "results/gate/renames.h"
#include "results/gate/threshold.h"

namespace kg {

// A reviewed fault that is someone else's. It excuses these kinds of failure on these problems, and
// only on these probes if any are named.
struct KnownFailure {
  std::string op, variant;
  std::vector<std::string> problems;
  std::optional<std::regex> pattern;  // Found in a problem's canonical text.
  std::vector<FailureKind> kinds;
  std::vector<std::string> probes;
  std::string reason;
  std::string origin;  // file:line
};

// The shapes of one op in a workload of the project: listed, or in a file.
struct WorkloadPart {
  std::string workload, op;
  std::vector<ShapeLine> shapes;
  std::filesystem::path file;
  std::string origin;
};

inline constexpr const char* kConfigName = "kernelgate.toml";

struct Config {
  std::filesystem::path file = {};  // Empty if there is none.
  std::string build = {};           // A shell command, run in the file's folder.
  std::vector<std::filesystem::path> suites = {};
  std::filesystem::path baseline = "results/baselines";
  std::vector<std::string> required_targets = {};
  std::vector<std::string> workloads = {kEdges, "smoke"};  // The default selection.
  std::vector<WorkloadPart> workload_parts = {};
  std::vector<Threshold> thresholds = {};
  std::vector<KnownFailure> known_failures = {};
  std::vector<RetiredVariant> retired = {};
  std::vector<std::string> shared_libraries =
      {};  // File names that a base may share with the head.

  std::filesystem::path folder() const { return file.has_parent_path() ? file.parent_path() : "."; }
};

// Paths in the file are relative to it. With an empty `path`, reads the nearest kernelgate.toml at
// or above the working folder, if there is one. Throws InputError with the file and line.
Config read_config(std::filesystem::path path);

}  // namespace kg
