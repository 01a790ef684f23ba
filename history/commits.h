#pragma once
#include "base/git.h"
#include "history/index.h"

namespace kg {

struct Commit {
  std::string id, subject, date;
};

// The commits of `runs`, which come in the order of publishing. Those that the repository has are
// ordered by ancestry, and each other follows the one that was published before it. Gives each run
// its commit's full id.
std::vector<Commit> ordered_commits(std::vector<RunDigest>& runs, const Git& git);

// The web address that a commit's id is appended to, from the remote `origin`; empty if unknown.
std::string commit_address(const Git& git);

}  // namespace kg
