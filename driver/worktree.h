// The suites of another commit, built beside the user's checkout and never in it.
#pragma once
#include "driver/git.h"
#include "driver/plan.h"
#include "kernels/error.h"
#include "results/file.h"

namespace kg {

class BuildFailed : public InputError {
 public:
  using InputError::InputError;
};

// It stays for the next use, so a build is incremental. One process holds it at a time.
class Worktree {
 public:
  // `suites` are those of the checkout. Throws InputError if they cannot be built elsewhere.
  Worktree(const std::string& name, const Config& config,
           const std::vector<std::filesystem::path>& suites);

  // The suites that the commit's build makes, which are valid until the next call.
  std::vector<std::filesystem::path> build(const std::string& commit);

 private:
  void check_out(const std::string& commit) const;

  std::string command_;
  Git git_;
  std::filesystem::path home_, tree_, project_;
  std::vector<std::filesystem::path> suites_;
  FolderLock lock_;
};

}  // namespace kg
