#include "base/git.h"

#include <fmt/format.h>

#include <kernelgate/error.h>
#include <kernelgate/text.h>

namespace kg {

std::string Git::operator()(const Words& words, std::string_view input,
                            const Words& environment) const {
  Launch launch{{"git", "--no-optional-locks"}, folder_, environment};
  for (const char* setting :
       {"core.hooksPath=/dev/null", "core.fsmonitor=false", "submodule.recurse=false"})
    launch.arguments.insert(launch.arguments.end(), {"-c", setting});
  launch.arguments.insert(launch.arguments.end(), words.begin(), words.end());
  Finished git = run_to_end(launch, input);
  if (git.code != 0) {
    git.errors.erase(git.errors.find_last_not_of('\n') + 1);
    throw InputError(
        fmt::format("git {}: {}", words.front(), git.errors.empty() ? "failed" : git.errors));
  }
  if (git.output.ends_with('\n')) git.output.pop_back();
  return std::move(git.output);
}

std::optional<std::string> Git::attempt(const Words& words, std::string_view input) const {
  try {
    return (*this)(words, input);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::optional<std::string> Git::find_commit(const std::string& name) const {
  return attempt({"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
}

std::string Git::commit(const std::string& name) const {
  if (auto found = find_commit(name)) return *found;
  private_folder();  // Says so if this is no repository.
  throw InputError(fmt::format(
      "this repository has no commit '{}'; a CI checkout needs its full history", name));
}

bool Git::is_ancestor(const std::string& earlier, const std::string& later) const {
  return attempt({"merge-base", "--is-ancestor", "--end-of-options", earlier, later}).has_value();
}

std::filesystem::path Git::root() const { return (*this)({"rev-parse", "--show-toplevel"}); }

std::filesystem::path Git::path_in_git_folder(const std::string& name) const {
  return (*this)({"rev-parse", "--path-format=absolute", "--git-path", name});
}

std::filesystem::path Git::private_folder() const {
  return std::filesystem::path(
             (*this)({"rev-parse", "--path-format=absolute", "--git-common-dir"})) /
         "kernelgate";
}

std::vector<std::string> lines_of(std::string_view text, char end) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, end)) {
    if (!line.empty()) lines.emplace_back(line);
  }
  return lines;
}

}  // namespace kg
