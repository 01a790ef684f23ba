// Taking a run's values into the baseline, and only where the gate has news of them.
#pragma once
#include <filesystem>
#include <functional>

#include "results/gate/diff.h"

namespace kg {

struct Refusal {
  Outcome outcome;
  std::string reason;
};

std::optional<Refusal> why_not_acceptable(const Run& run, bool allow_shard = false);

struct AcceptOptions {
  DiffOptions diff = {};
  bool all = false;  // Every value of the run, with its time and commit.
  // Whether a commit comes after the run's own. Dates alone miss a new run of an old commit.
  std::function<bool(const std::string& commit)> is_later_commit = {};
};

struct LineChange {
  enum class Action : std::uint8_t { added, changed, removed, kept };
  Action action;
  std::string id, reason;
};
constexpr auto names_of(LineChange::Action) {
  return std::array{"added", "changed", "removed", "kept"};
}

struct Acceptance {
  std::vector<LineChange> changes;  // `kept` lines have news that this run cannot settle.
  Index unchanged = 0;

  Index count(LineChange::Action action) const {
    return std::ranges::count(changes, action, &LineChange::action);
  }
};

// Adds the cases that have no line, updates what a diff reports, and drops the lines that the run
// chose but no longer has. A line's commit moves only with a paired verdict on its speed, so that
// small slowdowns keep adding up against it. The run must be acceptable.
Acceptance accept(const Run& run, Run& baseline, const AcceptOptions& options = {});

// The same, on the folder's file, safe against another `accept` at the same time.
Acceptance accept_into(const Run& run, const std::filesystem::path& folder,
                       const AcceptOptions& options);

}  // namespace kg
