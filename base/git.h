// A git repository, through the git command.
#pragma once
#include <optional>

#include "base/process.h"

namespace kg {

class Git {
 public:
  using Words = std::vector<std::string>;

  // The repository around `folder`.
  explicit Git(std::filesystem::path folder = ".") : folder_(std::move(folder)) {}

  // The output, without its last line end. Throws InputError with git's own message.
  std::string operator()(const Words& words, std::string_view input = {},
                         const Words& environment = {}) const;
  // Nothing if git fails, or is not installed.
  std::optional<std::string> attempt(const Words& words, std::string_view input = {}) const;

  std::optional<std::string> find_commit(const std::string& name) const;
  // Throws InputError.
  std::string commit(const std::string& name) const;
  // True too if they are one commit.
  bool is_ancestor(const std::string& earlier, const std::string& later) const;

  std::filesystem::path root() const;
  std::filesystem::path path_in_git_folder(const std::string& name) const;
  // Where kernelgate keeps its worktrees: inside the git folder, so that no checkout shows them.
  std::filesystem::path private_folder() const;

 private:
  std::filesystem::path folder_;
};

// Without empty ones.
std::vector<std::string> lines_of(std::string_view text, char end = '\n');

}  // namespace kg
