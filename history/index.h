// What a store's run files say, kept in SQLite so that each is parsed once. It is only a cache.
#pragma once
#include <map>

#include "results/format/run_file.h"

namespace kg {

// One record, as a series needs it.
struct Sample {
  std::uint32_t series = 0;
  std::uint32_t inputs = 0;  // Errors compare where it agrees.
  float time_ns = 0;         // 0 for none.
  float error = -1;          // Negative for none.
  std::uint32_t status = 0;  // A Status.
};

struct RunDigest {
  std::string file, commit, date, subject;
  Index published = 0;
  std::vector<Sample> samples = {};
};

// A case's id and its testbed.
using SeriesKey = std::pair<std::string, std::string>;

struct Digests {
  std::vector<SeriesKey> series;
  std::vector<RunDigest> runs;
  std::vector<std::string> damaged;  // Why each file that was skipped could not be read.

  // Adds any series that are new.
  RunDigest digest(const Run& run, std::string file);

 private:
  std::map<SeriesKey, std::uint32_t> numbers_;
};

// One figure for a record's error: the geometric mean of its probes' RMS. Negative if it has none.
double error_figure(const Record& record);

// Brings the index up to date, and makes it again if it is missing or damaged.
Digests read_store(const std::filesystem::path& store);

}  // namespace kg
