// The builds that a gate holds the head against.
#pragma once
#include <set>

#include "driver/bases/worktree.h"

namespace kg {

struct Base {
  std::string name;  // A commit, or a suite's path.
  Plan plan;         // The head's selection, on its suites.
  FormerNames formers = {};
  std::map<std::string, std::size_t> positions = {};  // Of its cases, by id.
  std::optional<std::set<std::string>> ids =
      {};  // The head's cases that it speaks for, if not all.
  // If it is a commit.
  std::shared_ptr<Worktree> worktree = {};
  Build build = {};
  mutable std::set<std::filesystem::path> examined = {};  // Files that it shares with the head.

  // Those of its cases that run the head's problem, on the same variant or on any that the head's
  // may have replaced.
  std::vector<const Case*> counterparts(const Case& head) const;
};

// On ready suites.
Base base_from(const Plan& head, std::string name, const std::vector<std::filesystem::path>& suites,
               Surroundings surroundings = {});

// On the suites of a commit. Throws InputError.
Base built_base(const Plan& head, const std::shared_ptr<Worktree>& worktree,
                const std::string& commit);

// The merge base of HEAD and `ref`, built. For kAgainstBaseline, each commit that the baseline's
// lines for the head's cases name. Throws InputError.
std::vector<Base> build_bases(const Plan& head, const std::string& ref, const Run& baseline);

}  // namespace kg
