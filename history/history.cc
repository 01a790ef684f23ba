#include "history/history.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/statistics.h"
#include "history/renames.h"

namespace kg {
namespace {

using ReadRun = std::function<Run(const std::string& file)>;

// Runs of one commit are next to each other.
void merge_reruns(std::vector<Point>& points) {
  auto kept = points.begin();
  for (auto first = points.begin(); first != points.end();) {
    const auto end = std::find_if(
        first, points.end(), [&](const Point& point) { return point.commit != first->commit; });
    Point merged = end[-1];
    if (end - first > 1 && merged.failed == 0) {
      std::vector<double> times;
      for (; first != end; ++first) {
        if (first->time_ns > 0) times.push_back(first->time_ns);
      }
      if (!times.empty()) merged.time_ns = static_cast<float>(median(times));
    }
    *kept++ = merged;
    first = end;
  }
  points.erase(kept, points.end());
}

// The index has only figures, so names and reasons come from each series' last run.
void describe(const Run& run, const std::map<SeriesKey, Series*>& series, History& history) {
  for (const Record& record : run.records) {
    if (const auto one = series.find({record.id(), record.timing.testbed}); one != series.end())
      one->second->latest = record;
  }
  for (const Testbed& testbed : run.machine.testbeds) {
    history.testbeds[testbed.id] = testbed.description;
    if (!run.machine.ceilings.empty() && testbed.description.starts_with(run.machine.cpu)) {
      history.ceilings[testbed.id] = run.machine.ceilings;
    }
  }
}

History assemble(Digests digests, const Git& git, const ReadRun& read) {
  std::vector<RunDigest>& runs = digests.runs;
  std::ranges::sort(
      runs, {}, [](const RunDigest& run) { return std::tie(run.published, run.date, run.file); });
  History history{.commits = ordered_commits(runs, git),
                  .series = {},
                  .testbeds = {},
                  .ceilings = {},
                  .damaged = digests.damaged};
  std::map<std::string, std::uint32_t> positions;
  for (const Commit& commit : history.commits) positions.emplace(commit.id, positions.size());
  std::ranges::stable_sort(runs, {},
                           [&](const RunDigest& run) { return positions.at(run.commit); });

  struct Tally {
    std::size_t count = 0, place = 0, last_run = 0;
  };
  std::vector<Tally> tallies(digests.series.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const Sample& sample : runs[i].samples) {
      Tally& tally = tallies[sample.series];
      if (tally.count++ == 0) tally.place = history.series.size();
      if (tally.count == 1) history.series.emplace_back();
      tally.last_run = i;
    }
  }
  std::map<std::size_t, std::map<SeriesKey, Series*>> by_last_run;
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    if (tallies[i].count == 0) continue;
    history.series[tallies[i].place].points.reserve(tallies[i].count);
    by_last_run[tallies[i].last_run][digests.series[i]] = &history.series[tallies[i].place];
  }
  for (RunDigest& run : runs) {
    const std::uint32_t commit = positions.at(run.commit);
    for (const Sample& sample : std::exchange(run.samples, {})) {
      const bool failed = is_failure(static_cast<Status>(sample.status));
      history.series[tallies[sample.series].place].points.push_back(
          {commit, sample.inputs, sample.time_ns, sample.error, failed ? 1U : 0U});
    }
  }
  for (Series& series : history.series) merge_reruns(series.points);
  for (const auto& [run, series] : by_last_run) describe(read(runs[run].file), series, history);
  follow_renames(history.series);
  return history;
}

}  // namespace

History read_history(const std::filesystem::path& store, const Git& git) {
  return assemble(read_store(store), git,
                  [&](const std::string& file) { return read_run(store / file); });
}

History history_of(const Run& run, const Git& git) {
  Digests digests;
  digests.runs.push_back(digests.digest(run, ""));
  if (run.commit.empty()) digests.runs.front().commit = "uncommitted";
  return assemble(std::move(digests), git, [&](const std::string&) { return run; });
}

}  // namespace kg
