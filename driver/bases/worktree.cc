#include "driver/bases/worktree.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/host.h"
#include "base/table.h"
#include "driver/bases/submodules.h"
#include "driver/run/checkout.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> present(std::vector<fs::path> suites) {
  std::erase_if(suites, [](const fs::path& suite) { return !fs::exists(suite); });
  return suites;
}

// The folder by its real path, and by the way that the shell took to it.
std::set<std::string> names_of_folder(const fs::path& folder) {
  std::set<std::string> names{folder};
  const char* working = std::getenv("PWD");
  for (fs::path path = working != nullptr ? working : ""; path.has_relative_path();
       path = path.parent_path()) {
    if (std::error_code gone; fs::equivalent(path, folder, gone)) names.insert(path);
  }
  return names;
}

}  // namespace

Worktree::Worktree(const std::string& name, const Selection& selection, Config config)
    : config_(std::move(config)),
      git_(config_.folder()),
      root_(git_.root()),
      home_(git_.private_folder() / name),
      tree_(home_ / ("kernelgate-" + name)),
      suites_are_named_(!selection.suites.empty()),
      lock_(home_) {
  if (config_.build.empty()) {
    throw InputError(
        "to build another commit, kernelgate.toml needs `build`; --against-suite takes a ready "
        "one");
  }
  for (const fs::path& suite : chosen_suites(selection, config_, built_in_suites()))
    suites_.push_back(suite_in_tree(suite));
}

std::optional<fs::path> Worktree::counterpart_of(const fs::path& path) const {
  // As written first, since a build folder is often a link to another disk.
  for (const fs::path& full :
       {fs::absolute(path).lexically_normal(), fs::weakly_canonical(fs::absolute(path))}) {
    if (is_within(full, tree_)) return full;
    if (is_within(full, root_)) return (tree_ / full.lexically_relative(root_)).lexically_normal();
  }
  return std::nullopt;
}

fs::path Worktree::suite_in_tree(const fs::path& suite) const {
  // A path that leaves the worktree by ".." ends in the git folder, which is within the root.
  const auto inside = counterpart_of(suite);
  if (inside && !is_within(*inside, tree_ / ".git")) return *inside;
  throw InputError(fmt::format(
      "{} is outside the repository, so another commit's build would not make it", suite.string()));
}

std::optional<Config> Worktree::own_config() const {
  fs::path file = counterpart_of(config_.file).value_or("");
  if (!fs::exists(file)) {
    // The project has moved, if just one such file is not in the checkout any more.
    const std::string pattern = ":(glob)**/" + config_.file.filename().string();
    auto moved = lines_of(Git(tree_)({"ls-files", "-z", "--", pattern}), '\0');
    std::erase_if(moved, [&](const std::string& path) { return fs::exists(root_ / path); });
    if (moved.size() != 1) return std::nullopt;
    file = tree_ / moved.front();
  }
  try {
    return read_config(file);
  } catch (const InputError&) {
    return std::nullopt;  // The head may be the commit that mends it.
  }
}

Worktree::Recipe Worktree::recipe() const {
  const std::optional<Config> own = own_config();
  if (!own || own->build.empty())
    return {{suites_, own, true}, config_.build, counterpart_of(config_.folder()).value_or(tree_)};
  Recipe recipe{{suites_, own}, own->build, own->folder()};
  if (suites_are_named_ || own->suites.empty()) return recipe;
  recipe.build.suites.clear();
  for (const fs::path& suite : own->suites) recipe.build.suites.push_back(suite_in_tree(suite));
  return recipe;
}

// All that decides what is built.
std::string Worktree::stamp_for(const std::string& commit, const Recipe& recipe) const {
  std::string stamp = fmt::format("{}\n{}\n{}\n", commit, recipe.folder.string(), recipe.command);
  for (const char* name :
       {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CUDACXX", "CUDAFLAGS",
        "CMAKE_BUILD_TYPE", "CMAKE_GENERATOR", "CMAKE_PREFIX_PATH", "CMAKE_TOOLCHAIN_FILE"}) {
    if (const char* value = std::getenv(name)) stamp += fmt::format("{}={}\n", name, value);
  }
  // A suite is compiled against the installed kernelgate, unless the commit builds its own.
  const fs::path command = this_program();
  if (is_within(command, root_)) return stamp;
  return stamp + fmt::format("{} {}\n", command.string(),
                             fs::last_write_time(command).time_since_epoch().count());
}

std::string Worktree::with_own_paths(std::string text) const {
  for (const std::string& root : names_of_folder(root_)) {
    for (std::size_t at = text.find(root); at != std::string::npos; at = text.find(root, at)) {
      const std::size_t start = at + root.size();
      const std::string rest = text.substr(start, text.find_first_of(":; \t\n\"'", start) - start);
      const bool is_inside = rest.empty() || (rest.starts_with('/') && !rest.starts_with("/.git"));
      std::error_code too_long;
      if (is_inside && fs::exists(tree_.string() + rest, too_long)) {
        text.replace(at, root.size(), tree_.string());
        at += tree_.string().size();
      } else {
        at = start;
      }
    }
  }
  return text;
}

std::vector<std::string> Worktree::environment() const {
  std::vector<std::string> changed;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string own = with_own_paths(*entry);
    if (own != *entry && !own.starts_with("HOME=")) changed.push_back(own);
  }
  return changed;
}

void Worktree::check_out_and_build(const std::string& commit) const {
  fs::remove_all(tree_);
  git_({"worktree", "add", "--quiet", "--force", "--force", "--detach", tree_.string(), commit});
  const std::vector<std::string> left_empty = fill_submodules(tree_, root_);
  const Recipe own = recipe();
  const auto fail = [&](std::string cause) {
    if (!left_empty.empty())
      cause += fmt::format("; the checkout lacks its submodule(s) {}", fmt::join(left_empty, ", "));
    if (git_.attempt({"config", "--bool", "core.sparseCheckout"}) == "true")
      cause += "; it is as sparse as the checkout";
    if (own.build.used_heads_command)
      cause += "; it has no `build` of its own, so if this change adds the gate, give it no base";
    throw BuildFailed(fmt::format("{:.12} does not build: {}", commit, cause));
  };
  if (!fs::exists(own.folder)) fail("it does not have the project's folder");
  std::vector<std::string> variables = environment();
  variables.insert(variables.begin(), building_mark(own.folder));
  const Finished shell = run_to_end(
      {{"sh", "-c", "exec 2>&1\n" + with_own_paths(own.command)}, own.folder, variables});
  const fs::path log = home_ / "build.log";
  replace_file(log, shell.output);
  if (shell.code != 0)
    fail(fmt::format("`build` exited with status {}; see {}", shell.code, log.string()));
  if (present(own.build.suites).empty()) fail("`build` made no suite; see " + log.string());
}

Build Worktree::build(const std::string& commit) {
  const fs::path stamp = home_ / "built";
  const bool is_built = fs::exists(stamp) && fs::exists(tree_ / ".git") &&
                        Git(tree_).find_commit("HEAD") == commit &&
                        read_text(stamp, 1U << 20U) == stamp_for(commit, recipe()) &&
                        !present(recipe().build.suites).empty();
  if (!is_built) {
    fs::remove(stamp);
    fmt::print(stderr, "building {:.12} in {}\n", commit, printable(tree_.string()));
    check_out_and_build(commit);
    replace_file(stamp, stamp_for(commit, recipe()));
  }
  Build build = recipe().build;
  build.suites = present(build.suites);
  return build;
}

}  // namespace kg
