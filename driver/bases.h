// The builds that a gate holds the head against.
#pragma once
#include <set>

#include "driver/worktree.h"

namespace kg {

struct Base {
  std::string name;  // A commit, or a suite's path.
  Plan plan;
  std::optional<std::set<std::string>> ids = {};  // The cases that it speaks for, if not all.
  std::shared_ptr<Worktree> worktree = {};

  // Its own form of the head's case, even under a former name; null if it cannot run that.
  const Case* counterpart(const Case& head) const;
  std::map<std::string, std::size_t> positions = {};  // Of its cases, by id.
};

// The head's selection, on ready suites.
Base base_from(const Plan& head, std::string name,
               const std::vector<std::filesystem::path>& suites);

// The merge base of HEAD and `ref`, built. For "baseline", each commit that the baseline's lines
// for the head's cases name. Throws InputError.
std::vector<Base> build_bases(const Plan& head, const std::string& ref, const Run& baseline,
                              const std::filesystem::path& baseline_file);

// Adds what the bases measure for cases that have no line. With no baseline at all, that includes
// the cases that only they have, which then count as gone.
void add_base_accuracy(const Plan& head, const std::vector<Base>& bases, Run& baseline);

}  // namespace kg
