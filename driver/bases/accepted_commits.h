// Which commit holds the code that a line of the baseline was measured on.
#pragma once
#include <map>

#include "base/git.h"
#include "driver/plan/config.h"
#include "results/format/run_file.h"

namespace kg {

class AcceptedCommits {
 public:
  explicit AcceptedCommits(const Config& config);

  // The line's own commit. If it was measured on uncommitted changes, or a squash has dropped its
  // commit, the one that brought the line into the baseline. Throws InputError.
  std::string commit_of(const Record& line);

 private:
  // What the lines of one accepted run share.
  using Stamp = std::tuple<std::string, bool, std::string>;
  struct Version {
    std::string commit, blob;
  };

  static Stamp stamp_of(const Record& line) {
    return {line.accepted.commit, line.accepted.modified, line.accepted.uncommitted_at};
  }
  std::string resolve(const Record& line);
  bool has_config(const std::string& commit) const;
  std::vector<Version> versions_of_baselines() const;
  std::string first_to_hold(const Stamp& stamp);
  bool is_cut_off(const std::string& commit) const;

  Git git_;
  std::string config_name_;
  std::map<Stamp, std::string> resolved_, introduced_;
  std::optional<std::vector<Version>> unread_;  // Newest first.
};

}  // namespace kg
