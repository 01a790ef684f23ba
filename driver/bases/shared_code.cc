#include "driver/bases/shared_code.h"

#include <fmt/format.h>

#include <fstream>

#include "base/host.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

bool is_someone_elses(const fs::path& object) {
  if (object.string().starts_with("/usr/lib") || object.string().starts_with("/lib")) return true;
  if (object.string().contains("/lib/kernelgate/")) return true;
  for (fs::path folder = object.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (folder != "/usr/local" && is_installed_software(folder)) return true;
  }
  return false;
}

bool have_the_same_bytes(const fs::path& a, const fs::path& b) {
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

// Then the base has built that file, and is running another.
bool has_another_of_that_name(const fs::path& tree, const fs::path& object) {
  std::vector<fs::path> namesakes;
  for (const auto& entry :
       fs::recursive_directory_iterator(tree, fs::directory_options::skip_permission_denied)) {
    if (entry.path().filename() == object.filename() && entry.is_regular_file())
      namesakes.push_back(entry.path());
  }
  const auto is_its_twin = [&](const fs::path& own) { return have_the_same_bytes(own, object); };
  return !namesakes.empty() && std::ranges::none_of(namesakes, is_its_twin);
}

// Where the project's build puts things: by its suites, and in its folder.
bool is_in_the_project(const Plan& head, const fs::path& object) {
  const auto is_by = [&](const Suite& suite) {
    return is_within(object, fs::canonical(suite.path).parent_path());
  };
  if (std::ranges::any_of(head.suites, is_by)) return true;
  if (head.config.file.empty()) return false;
  const fs::path folder = fs::canonical(head.config.folder());
  return is_within(object, Git(folder).attempt({"rev-parse", "--show-toplevel"}).value_or(folder));
}

bool is_the_heads(const Plan& head, const Base& base, const fs::path& object) {
  const auto is_this = [&](const Suite& suite) { return fs::canonical(suite.path) == object; };
  if (std::ranges::any_of(head.suites, is_this)) return true;
  if (is_someone_elses(object)) return false;
  const auto is_named = [&](const std::string& name) {
    return object.filename().string().starts_with(name);
  };
  if (std::ranges::any_of(head.config.shared_libraries, is_named)) return false;
  if (!base.worktree) return is_in_the_project(head, object);
  return is_within(object, base.worktree->tree()) ||
         has_another_of_that_name(base.worktree->tree(), object);
}

}  // namespace

bool is_given_as_its_own_base(const Plan& head, const Base& base) {
  const auto is_the_heads_too = [&](const Suite& own) {
    return std::ranges::any_of(
        head.suites, [&](const Suite& suite) { return fs::equivalent(suite.path, own.path); });
  };
  return !base.worktree && std::ranges::all_of(base.plan.suites, is_the_heads_too);
}

void add_shared_code_gaps(const Plan& head, const Base& base,
                          const std::set<fs::path>& head_objects,
                          const std::set<fs::path>& base_objects, Run& run) {
  if (is_given_as_its_own_base(head, base)) return;
  for (const fs::path& object : head_objects) {
    if (!base_objects.contains(object) || !base.examined.insert(object).second) continue;
    if (!is_the_heads(head, base, object)) continue;
    run.incomplete.push_back(fmt::format(
        "the base and the head both run {}, so a change in it is not seen: give the base its own "
        "copy, or list it in `shared_libraries` if it is not the project's",
        object.string()));
  }
}

}  // namespace kg
