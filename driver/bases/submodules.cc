#include "driver/bases/submodules.h"

#include <fmt/format.h>

#include <kernelgate/error.h>

#include "base/file.h"
#include "base/git.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

struct Submodule {
  std::string name, path;
};

std::vector<Submodule> submodules_in(const fs::path& tree) {
  if (!fs::exists(tree / ".gitmodules")) return {};
  constexpr std::string_view kBefore = "submodule.", kAfter = ".path";
  const auto listed = Git(tree).attempt(
      {"config", "--file", ".gitmodules", "--null", "--get-regexp", R"(^submodule\..*\.path$)"});
  std::vector<Submodule> submodules;
  for (const std::string& entry : lines_of(listed.value_or(""), '\0')) {
    const std::size_t end = entry.find('\n');
    if (end == std::string::npos) continue;
    submodules.push_back({entry.substr(kBefore.size(), end - kBefore.size() - kAfter.size()),
                          entry.substr(end + 1)});
  }
  return submodules;
}

// Its git folder, which outlives a commit that removes or moves it. Empty if there is none.
fs::path git_folder_of(const Submodule& submodule, const fs::path& checkout,
                       const fs::path& parents_git_folder) {
  if (fs::exists(checkout / submodule.path / ".git")) {
    return Git(checkout /
               submodule.path)({"rev-parse", "--path-format=absolute", "--git-common-dir"});
  }
  const fs::path kept = parents_git_folder / "modules" / submodule.name;
  return fs::exists(kept / "objects") ? kept : fs::path();
}

void check_out(const fs::path& folder, const std::string& commit, const fs::path& git_folder) {
  const Git git(folder);
  git({"init", "--quiet", commit.size() == 64 ? "--object-format=sha256" : "--object-format=sha1"});
  replace_file(folder / ".git/objects/info/alternates", (git_folder / "objects").string() + '\n');
  if (fs::exists(git_folder / "shallow"))
    fs::copy_file(git_folder / "shallow", folder / ".git/shallow", fs::copy_options::skip_existing);
  if (!git.find_commit(commit)) {
    const std::string url = git({"config", "--file", git_folder / "config", "remote.origin.url"});
    git({"fetch", "--quiet", "--depth=1", "--", url, commit});
  }
  git({"checkout", "--quiet", "--force", "--detach", commit});
}

std::vector<std::string> fill(const fs::path& tree, const fs::path& checkout,
                              const fs::path& git_folder) {
  std::vector<std::string> left_empty;
  for (const Submodule& submodule : submodules_in(tree)) {
    // It reads "160000 commit ID\tPATH".
    const std::string entry = Git(tree)({"ls-tree", "HEAD", "--", submodule.path});
    const fs::path source = git_folder_of(submodule, checkout, git_folder);
    if (!entry.starts_with("160000")) continue;
    if (source.empty()) {
      left_empty.push_back(submodule.path);
      continue;
    }
    const std::size_t tab = entry.find('\t');
    const std::size_t start = entry.rfind(' ', tab) + 1;
    try {
      check_out(tree / submodule.path, entry.substr(start, tab - start), source);
    } catch (const InputError& error) {
      throw InputError(fmt::format("the submodule {}: {}", submodule.path, error.what()));
    }
    for (const std::string& inner : fill(tree / submodule.path, checkout / submodule.path, source))
      left_empty.push_back(submodule.path + "/" + inner);
  }
  return left_empty;
}

}  // namespace

std::vector<std::string> fill_submodules(const fs::path& tree, const fs::path& checkout) {
  return fill(tree, checkout, Git(checkout).path_in_git_folder("modules").parent_path());
}

}  // namespace kg
