// A store's runs as series over commits. A series is one case on one testbed.
#pragma once
#include "history/commits.h"

namespace kg {

// All runs of one commit: the median of their times, and the rest from the last one published.
struct Point {
  std::uint32_t commit = 0;
  std::uint32_t inputs = 0;
  float time_ns = 0, error = -1;  // As in Sample.
  std::uint32_t failed = 0;
};

struct Rename {
  std::string former_id;
  std::uint32_t commit = 0;  // The first under the next name.
};

struct Series {
  Record latest;
  std::vector<Point> points;  // In the order of commits.
  std::vector<Rename> renames = {};

  std::string id_at(Index commit) const {
    for (const Rename& rename : renames) {
      if (commit < Index{rename.commit}) return rename.former_id;
    }
    return latest.id();
  }
};

struct History {
  std::vector<Commit> commits;
  std::vector<Series> series;                   // By first appearance, so that new ones come last.
  std::map<std::string, std::string> testbeds;  // Their descriptions.
  std::map<std::string, std::vector<Ceiling>> ceilings;  // By testbed.
  std::vector<std::string> damaged;
};

History read_history(const std::filesystem::path& store, const Git& git);

// The history that holds only this run.
History history_of(const Run& run, const Git& git);

}  // namespace kg
