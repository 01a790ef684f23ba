#include "history/store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include <kernelgate/error.h>
#include <kernelgate/hash.h>

#include "base/file.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

// Two seeds, since a collision would drop a run.
std::string name_of(Run run) {
  run.published = 0;
  run.subject.clear();
  const std::string text = run_text(run);
  return to_hex(hash(text, 1)) + to_hex(hash(text, 2));
}

bool is_whole(const fs::path& file) {
  try {
    read_run(file);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::vector<Run> read_for_publishing(const std::vector<fs::path>& files, const std::string& commit,
                                     const Git& git) {
  std::vector<Run> runs;
  for (const fs::path& file : files) {
    Run& run = runs.emplace_back(read_run(file));
    if (run.is_baseline) throw InputError(file.string() + ": this is a baseline, not a run file");
    const std::string named =
        commit.empty() ? run.commit : git.find_commit(commit).value_or(commit);
    if (run.modified && !run.commit.empty() && run.commit.starts_with(named)) {
      throw InputError(fmt::format(
          "{}: it was run on uncommitted changes to {:.12}{}{}, so it is not that commit's: commit "
          "them, and then run again or give that --commit",
          file.string(), run.commit, run.modified_files.empty() ? "" : ", in ",
          fmt::join(run.modified_files, ", ")));
    }
    run.commit = named;
    if (run.commit.empty())
      throw InputError(file.string() + ": it names no commit, so give --commit");
    if (run.records.empty() && !run.shard) throw InputError(file.string() + ": it holds no result");
    run.subject = git.attempt({"log", "-1", "--no-show-signature", "--format=%s",
                               "--end-of-options", run.commit, "--"})
                      .value_or(run.subject);
  }
  return runs;
}

bool publish(Run run, const fs::path& store) {
  const std::string name = name_of(run);
  const fs::path file = store / kRunsFolder / name.substr(0, 2) / (name.substr(2) + ".json");
  if (fs::exists(file) && is_whole(file)) return false;
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  if (error)
    throw InputError(fmt::format("{}: cannot make the store: {}", store.string(), error.message()));
  run.published = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now())
                      .time_since_epoch()
                      .count();
  replace_file(file, run_text(run));
  return true;
}

std::vector<std::string> stored_files(const fs::path& store) {
  if (!fs::is_directory(store))
    throw InputError(store.string() + ": there is no such store; `publish` makes one");
  std::vector<std::string> files;
  for (auto entry = fs::recursive_directory_iterator(store); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->path().extension() == ".json" && entry->is_regular_file()) {
      files.push_back(entry->path().lexically_relative(store));
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace kg
