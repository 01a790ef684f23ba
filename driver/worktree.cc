#include "driver/worktree.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "results/table.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

std::string build_command(const Config& config) {
  if (!config.build.empty()) return config.build;
  throw InputError(
      "to build another commit, kernelgate.toml needs `build`; --against-suite takes a ready one");
}

}  // namespace

Worktree::Worktree(const std::string& name, const Config& config,
                   const std::vector<fs::path>& suites)
    : command_(build_command(config)),
      git_(config.folder()),
      home_(git_.private_folder() / name),
      tree_(home_ / ("kernelgate-" + name)),
      lock_(home_) {
  const fs::path root = git_({"rev-parse", "--show-toplevel"});
  project_ = tree_ / git_({"rev-parse", "--show-prefix"});
  for (const fs::path& suite : suites) {
    // As written first, since a build folder is often a link to another disk.
    fs::path inside = fs::absolute(suite).lexically_normal().lexically_relative(root);
    if (inside.empty() || *inside.begin() == "..") inside = fs::relative(suite, root);
    if (inside.empty() || *inside.begin() == "..") {
      throw InputError(
          fmt::format("{} is outside the repository, so another commit's build would not make it",
                      suite.string()));
    }
    suites_.push_back(tree_ / inside);
  }
}

void Worktree::check_out(const std::string& commit) const {
  const Git tree(tree_);
  // One that is damaged, by a kill or a move of the repository, is made again.
  if (!fs::exists(tree_ / ".git") ||
      !tree.attempt({"checkout", "--quiet", "--force", "--detach", commit})) {
    fs::remove_all(tree_);
    git_({"worktree", "add", "--quiet", "--force", "--force", "--detach", tree_.string(), commit});
  }
  if (fs::exists(tree_ / ".gitmodules"))
    tree({"submodule", "update", "--init", "--recursive", "--force"});
}

std::vector<fs::path> Worktree::build(const std::string& commit) {
  const fs::path stamp = home_ / "built";
  const std::string wanted =
      fmt::format("{}\n{}\n{}\n", commit, command_,
                  fmt::join(std::vector<std::string>(suites_.begin(), suites_.end()), "\n"));
  const auto built = [&] {
    std::vector<fs::path> present;
    std::ranges::copy_if(suites_, std::back_inserter(present),
                         [](const fs::path& suite) { return fs::exists(suite); });
    return present;
  };
  if (fs::exists(stamp) && read_text(stamp, 1U << 20U) == wanted && !built().empty())
    return built();

  fs::remove(stamp);
  fmt::print(stderr, "building {:.12} in {}\n", commit, printable(tree_.string()));
  // Another commit's suite must not outlive a build that no longer makes it. One that the commit
  // links to from outside the worktree is not ours to remove.
  for (const fs::path& suite : built()) {
    if (*fs::relative(suite.parent_path(), tree_).begin() != "..") fs::remove(suite);
  }
  check_out(commit);
  const fs::path log = home_ / "build.log";
  if (!fs::exists(project_))
    throw BuildFailed(fmt::format("{:.12} does not have the project's folder", commit));
  const Finished shell = run_to_end({{"sh", "-c", "exec 2>&1\n" + command_}, project_});
  replace_file(log, shell.output);
  if (shell.code != 0 || built().empty()) {
    throw BuildFailed(fmt::format("{:.12} does not build: {}; see {}", commit,
                                  shell.code != 0
                                      ? fmt::format("`build` exited with status {}", shell.code)
                                      : "`build` made no suite",
                                  log.string()));
  }
  replace_file(stamp, wanted);
  return built();
}

}  // namespace kg
