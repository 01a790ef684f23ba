// A history is a folder of run files. Each is named by its contents and written by rename, so
// writers need no lock, and two histories merge by copying.
#pragma once
#include "base/git.h"
#include "results/format/run_file.h"

namespace kg {

inline constexpr const char* kRunsFolder = "runs";

struct Published {
  Index added = 0, present = 0;
};

// Reads run files or Google Benchmark JSON for publishing, with `commit` in place of their own
// unless that is empty. Throws InputError.
std::vector<Run> read_for_publishing(const std::vector<std::filesystem::path>& files,
                                     const std::string& commit, const Git& git);

// Returns false if the store has this run already.
bool publish(Run run, const std::filesystem::path& store);

// Every run file, relative to the store and sorted. Throws InputError if there is no such folder.
std::vector<std::string> stored_files(const std::filesystem::path& store);

}  // namespace kg
