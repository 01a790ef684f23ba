#include "driver/bases/stale_options.h"

#include <fmt/format.h>

#include <fstream>

namespace kg {
namespace {

namespace fs = std::filesystem;
using Values = std::map<std::string, std::string>;

// With each of CMake's ways to write a boolean made one.
std::string plain_value(std::string value) {
  std::erase(value, '"');
  const std::string lower = lower_case(value);
  if (lower == "on" || lower == "true" || lower == "yes") return "1";
  if (lower == "off" || lower == "false" || lower == "no" || lower.empty()) return "0";
  return value;
}

// Of `option(NAME "help" VALUE)` and `set(NAME VALUE CACHE ...)`.
Values defaults_in(const fs::path& file) {
  static const std::regex kOption(
      R"re(\boption\s*\(\s*(\w+)\s+"[^"]{0,999}"\s*([^\s)]{0,99})\s*\))re", std::regex::icase);
  static const std::regex kSet(
      R"re(\bset\s*\(\s*(\w+)\s+("[^"]{0,999}"|[^\s)]{1,999})\s+CACHE\b)re", std::regex::icase);
  std::ifstream stream(file);
  const std::string text(std::istreambuf_iterator<char>(stream), {});
  Values defaults;
  for (const std::regex* pattern : {&kOption, &kSet}) {
    for (std::sregex_iterator match(text.begin(), text.end(), *pattern), end; match != end; ++match)
      defaults[match->str(1)] = plain_value(match->str(2));
  }
  return defaults;
}

// Each entry reads NAME:TYPE=VALUE.
Values cached_in(const fs::path& build) {
  Values values;
  std::ifstream cache(build / "CMakeCache.txt");
  for (std::string line; std::getline(cache, line);)
    values[line.substr(0, line.find(':'))] = plain_value(line.substr(line.find('=') + 1));
  return values;
}

// CMake probes the system when it makes a cache, and not again.
bool was_first_configured_before(const fs::path& build, const fs::path& file) {
  std::error_code absent;
  return std::ranges::any_of(
      fs::directory_iterator(build / "CMakeFiles", absent), [&](const auto& version) {
        const fs::path probed = version.path() / "CMakeSystem.cmake";
        return fs::exists(probed) && fs::last_write_time(probed) < fs::last_write_time(file);
      });
}

std::set<fs::path> build_folders_of(const Plan& plan) {
  std::set<fs::path> folders;
  for (const Suite& suite : plan.suites) {
    fs::path folder = fs::canonical(suite.path).parent_path();
    while (folder.has_relative_path() && !fs::exists(folder / "CMakeCache.txt"))
      folder = folder.parent_path();
    if (folder.has_relative_path()) folders.insert(folder);
  }
  return folders;
}

}  // namespace

std::vector<std::string> stale_cmake_options(const Plan& head, const Base& base) {
  if (!base.worktree) return {};
  const fs::path root = Git(head.config.folder()).root();
  const auto changed =
      lines_of(Git(root)({"diff-index", "-z", "--name-only", "--diff-filter=M", base.name, "--",
                          ":(glob)**/CMakeLists.txt", ":(glob)**/*.cmake"}),
               '\0');
  std::vector<std::string> stale;
  for (const fs::path& build : build_folders_of(head)) {
    for (const std::string& file : changed) {
      if (!was_first_configured_before(build, root / file)) continue;
      Values cached = cached_in(build);
      Values before = defaults_in(base.worktree->tree() / file);
      for (const auto& [name, value] : defaults_in(root / file)) {
        const bool is_kept =
            before.contains(name) && before[name] != value && cached[name] == before[name];
        if (!is_kept || head.config.build.contains("-D" + name)) continue;
        stale.push_back(fmt::format(
            "{} changes the default of {}, and {} still has the old one: delete that file", file,
            name, (build / "CMakeCache.txt").string()));
      }
    }
  }
  return stale;
}

}  // namespace kg
