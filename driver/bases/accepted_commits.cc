#include "driver/bases/accepted_commits.h"

#include <fmt/format.h>

#include <kernelgate/descriptor.h>
#include <kernelgate/error.h>

#include "base/file.h"
#include "results/format/baseline.h"

namespace kg {

AcceptedCommits::AcceptedCommits(const Config& config)
    : git_(config.folder()), config_name_(config.file.filename()) {}

std::string AcceptedCommits::commit_of(const Record& line) {
  std::string& commit = resolved_[stamp_of(line)];
  if (commit.empty()) commit = resolve(line);
  return commit;
}

std::string AcceptedCommits::resolve(const Record& line) {
  const auto own =
      line.accepted.commit.empty() ? std::nullopt : git_.find_commit(line.accepted.commit);
  // A commit from before the config is from before the kernels were registered.
  if (own && !line.accepted.modified && (has_config(*own) || !has_config("HEAD"))) return *own;
  git_.commit("HEAD");  // Says so if there is no repository.
  const std::string first = first_to_hold(stamp_of(line));
  if (!first.empty() && is_cut_off(first)) {
    throw InputError(
        "--against baseline: this clone is too shallow to hold the baseline's commit; a CI "
        "checkout "
        "needs its full history");
  }
  if (!first.empty()) return first;
  if (line.accepted.modified || line.accepted.commit.empty() || own)
    throw InputError("the baseline was measured on uncommitted changes: commit them with it first");
  throw InputError(
      fmt::format("this repository lacks the baseline's commit {:.12}", line.accepted.commit));
}

bool AcceptedCommits::has_config(const std::string& commit) const {
  if (git_.attempt({"cat-file", "-e", commit + ":./" + config_name_})) return true;
  // It may have moved since.
  const auto files =
      lines_of(git_({"ls-tree", "-r", "-z", "--name-only", "--full-tree", commit}), '\0');
  return std::ranges::any_of(files, [&](const std::filesystem::path& file) {
    return file.filename() == config_name_ && !exists(git_.root() / file);
  });
}

// By plumbing, which no setting changes; in any folder, since the baseline's may have moved; and
// against each parent, since a merge can add lines that neither has.
std::vector<AcceptedCommits::Version> AcceptedCommits::versions_of_baselines() const {
  const std::string files = fmt::format(":(top,glob)**/{}", kBaselineName);
  const std::string commits =
      git_({"rev-list", "--full-history", "--topo-order", "HEAD", "--", files});
  std::vector<Version> versions;
  std::string commit;
  // A commit's id, then ":MODE MODE BLOB BLOB STATUS\tPATH" for each file that it changed.
  for (const std::string& line :
       lines_of(git_({"diff-tree", "--stdin", "-r", "-m", "--root", "--raw", "--no-abbrev",
                      "--no-renames", "--diff-filter=AM", "--", files},
                     commits + '\n'))) {
    if (line.starts_with(':')) {
      versions.push_back({commit, std::string(split(line, ' ').at(3))});
    } else {
      commit = split(line, ' ').front();
    }
  }
  return versions;
}

// Empty if no commit does.
std::string AcceptedCommits::first_to_hold(const Stamp& stamp) {
  if (!unread_) unread_ = versions_of_baselines();
  for (; !introduced_.contains(stamp) && !unread_->empty(); unread_->pop_back()) {
    const auto& [commit, blob] = unread_->back();
    try {
      for (const Record& line : parse_run(git_({"cat-file", "blob", blob}), blob).records)
        introduced_.emplace(stamp_of(line), commit);
    } catch (const InputError&) {
      continue;  // Another tool's file of that name, or one with a conflict left in it.
    }
  }
  const auto found = introduced_.find(stamp);
  return found == introduced_.end() ? "" : found->second;
}

// The oldest commit of a shallow clone seems to have added every line that it has.
bool AcceptedCommits::is_cut_off(const std::string& commit) const {
  const bool shows_parents = git_.find_commit(commit + "^").has_value();
  const std::string object = git_({"cat-file", "commit", commit});
  return !shows_parents && split(object, '\n').at(1).starts_with("parent ");
}

}  // namespace kg
