// The suites of another commit, built beside the user's checkout and never in it.
#pragma once
#include <kernelgate/error.h>

#include "base/file.h"
#include "base/git.h"
#include "driver/plan/plan.h"

namespace kg {

class BuildFailed : public InputError {
 public:
  using InputError::InputError;
};

struct Build {
  std::vector<std::filesystem::path> suites;
  std::optional<Config> config = {};  // The commit's own, if it has one that can be read.
  bool used_heads_command = false;    // It has no `build` of its own.
};

// It stays for the next use. One process holds it at a time.
class Worktree {
 public:
  // Throws InputError if the head's suites are not ones that a commit builds.
  Worktree(const std::string& name, const Selection& selection, Config config);

  // Runs the commit's own `build` in a fresh checkout of it, unless that was the last to be built.
  // No build system can be trusted to notice all that differs from another commit. The result is
  // valid until the next call.
  Build build(const std::string& commit);

  const std::filesystem::path& tree() const { return tree_; }
  // Where a path of the checkout is in the worktree. Nothing if it is outside the repository.
  std::optional<std::filesystem::path> counterpart_of(const std::filesystem::path& path) const;
  // NAME=VALUE for each variable that names something in the checkout which the worktree has too.
  // Through such a path, the commit would compile or load the head's files.
  std::vector<std::string> environment() const;

 private:
  struct Recipe {
    Build build;  // With every suite that it may make.
    std::string command;
    std::filesystem::path folder;
  };

  std::filesystem::path suite_in_tree(const std::filesystem::path& suite) const;
  std::optional<Config> own_config() const;
  Recipe recipe() const;
  std::string stamp_for(const std::string& commit, const Recipe& recipe) const;
  std::string with_own_paths(std::string text) const;
  void check_out_and_build(const std::string& commit) const;

  Config config_;
  Git git_;
  std::filesystem::path root_, home_, tree_;
  std::vector<std::filesystem::path> suites_;  // The head's, in the worktree.
  bool suites_are_named_;
  FolderLock lock_;
};

}  // namespace kg
