#include "results/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "kernels/error.h"
#include "results/file.h"
#include "results/scope.h"

namespace kg {
namespace {

using Key = std::pair<std::string, std::string>;
Key key_of(const Record& record) { return {record.id(), record.architecture}; }

// Only what a diff reads, so that lines stay short enough to review.
Record line_from(Record record, const Run& run) {
  record.commit = run.commit;
  record.modified = run.modified;
  record.paired.reset();
  record.snr_db.reset();
  record.prepare_ns = record.roofline_ns = record.time_margin = 0;
  record.clocks = {};
  record.candidates = 1;
  record.failures.clear();
  record.samples_ns.clear();
  record.reason = record.name = "";
  record.operations = record.bytes = record.subnormal_slowdown = 0;
  if (!record.time_ns) record.testbed.clear();
  record.choice = 0;
  record.uses = 1;
  for (Figures& figures : record.figures) figures.worst_z = 0;
  return record;
}

// Returns whether anything changed.
bool update(Record& line, Record fresh) {
  if (!fresh.time_ns) {
    fresh.time_ns = line.time_ns;
    fresh.testbed = line.testbed;
  }
  if (fresh.workload.empty()) fresh.workload = line.workload;
  Record unmoved = fresh;
  unmoved.commit = line.commit;
  unmoved.modified = line.modified;
  if (unmoved == line) return false;
  line = std::move(fresh);
  return true;
}

}  // namespace

std::filesystem::path baseline_file(const std::filesystem::path& folder) {
  return folder / "baseline.json";
}

Run read_baseline(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder) && !std::filesystem::is_directory(folder)) {
    throw InputError(folder.string() + ": a baseline is a folder, and this is a file");
  }
  const std::filesystem::path file = baseline_file(folder);
  if (!std::filesystem::exists(file)) return {.is_baseline = true};
  Run baseline = read_run(file);
  if (!baseline.is_baseline) {
    throw InputError(file.string() +
                     ":1: this is a run file; `kernelgate accept` makes a baseline");
  }
  return baseline;
}

std::optional<Refusal> why_not_acceptable(const Run& run) {
  if (run.is_baseline) return Refusal{Outcome::bad_input, "this is a baseline, not a run file"};
  if (std::ranges::any_of(run.records, &Record::is_foreign)) {
    return Refusal{Outcome::bad_input, "this is Google Benchmark's JSON; `diff` takes it as it is"};
  }
  const auto failed = std::ranges::find_if(run.records, &Record::is_failure);
  if (failed != run.records.end()) {
    return Refusal{Outcome::fail,
                   fmt::format("{} case(s) failed, first {}: {}",
                               std::ranges::count_if(run.records, &Record::is_failure),
                               failed->id(), failed->reason)};
  }
  if (run.records.size() < run.expected.size())
    return Refusal{Outcome::incomplete,
                   "it lacks cases that it selected, as when a shard is missing"};
  if (run.seed != 0) return Refusal{Outcome::bad_input, "a baseline holds the default seed only"};
  if (std::ranges::none_of(run.records, &Record::ran))
    return Refusal{Outcome::incomplete, "nothing ran"};
  return std::nullopt;
}

Acceptance accept(const Run& run, Run& baseline) {
  const Coverage coverage(run, baseline);
  std::set<std::string> kept;
  for (const Record& record : run.records) {
    if (record.status != Status::unsupported) kept.insert(record.id());
  }
  Acceptance counts;
  std::map<Key, Record> lines;
  for (Record& line : baseline.records) {
    if (coverage.chose(line) && coverage.could_run(line) && !kept.contains(line.id())) {
      ++counts.removed;
    } else {
      lines[key_of(line)] = line;
    }
  }
  for (const Record& record : run.records) {
    if (record.cases == 0) continue;
    const Record fresh = line_from(record, run);
    const auto [entry, added] = lines.try_emplace(key_of(record), fresh);
    ++(added ? counts.added : update(entry->second, fresh) ? counts.changed : counts.unchanged);
  }
  baseline.records.clear();
  for (auto& [key, line] : lines) baseline.records.push_back(std::move(line));
  return counts;
}

Acceptance accept_into(const Run& run, const std::filesystem::path& folder) {
  read_baseline(folder);  // Refuses a bad one before anything is created.
  const FolderLock lock(folder);
  Run baseline = read_baseline(folder);
  const Acceptance counts = accept(run, baseline);
  replace_file(baseline_file(folder), run_text(baseline));
  return counts;
}

}  // namespace kg
