// The accepted values: one sorted file in a folder of the user's repository.
#pragma once
#include <filesystem>

#include "results/run_file.h"

namespace kg {

std::filesystem::path baseline_file(const std::filesystem::path& folder);

// Empty if the folder has no baseline yet.
Run read_baseline(const std::filesystem::path& folder);

struct Refusal {
  Outcome outcome;
  std::string reason;
};

std::optional<Refusal> why_not_acceptable(const Run& run);

struct Acceptance {
  Index added = 0, changed = 0, unchanged = 0, removed = 0;
};

// Takes the values of every case that `run` verified, and drops the lines that it chose but no
// longer has. Other lines stay. The run must be acceptable.
Acceptance accept(const Run& run, Run& baseline);

// The same, on the folder's file, safe against another `accept` at the same time.
Acceptance accept_into(const Run& run, const std::filesystem::path& folder);

}  // namespace kg
