#include "results/gate/accept.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/file.h"
#include "results/format/baseline.h"
#include "results/gate/scope.h"
#include "results/gate/stored_time.h"
#include "results/report/report.h"

namespace kg {
namespace {

using Key = std::pair<std::string, std::string>;
using Action = LineChange::Action;
using Reasons = std::vector<std::string>;

Key key_of(const Record& record) { return {record.id(), record.architecture}; }

void take_declarations(const Record& record, Record& line) {
  line.precision = record.precision;
  line.suite = record.suite;
  line.target = record.target;
  line.peer = record.peer;
  line.arithmetic = record.arithmetic;
  line.needs = record.needs;
}

// Figures on other thread counts stay for as long as they are of the same inputs.
void take_figures(const Record& record, Record& line) {
  std::vector<ErrorStats> figures = record.accuracy.figures;
  for (ErrorStats& own : figures) own.worst_z = 0;
  for (const ErrorStats& old : line.accuracy.figures) {
    if (old.threads != 1 && line.accuracy.inputs == record.accuracy.inputs &&
        !find_like(figures, old))
      figures.push_back(old);
  }
  line.accuracy.figures = std::move(figures);
  line.status = record.status;
  line.accuracy.cases = record.accuracy.cases;
  line.accuracy.probes_version = record.accuracy.probes_version;
  line.accuracy.inputs = record.accuracy.inputs;
  line.accuracy.outputs = record.accuracy.outputs;
}

void take_time(const Record& record, Record& line) {
  if (!record.timing.time_ns || record.problem == kEdges) return;  // Only a pairing times a sweep.
  line.timing.time_ns = record.timing.time_ns;
  line.timing.prepare_ns = record.timing.prepare_ns;
  line.timing.testbed = record.timing.testbed;
}

void set_workloads(std::vector<std::string> workloads, Record& line) {
  line.workload = workloads.empty() ? "" : workloads.front();
  if (!workloads.empty()) workloads.erase(workloads.begin());
  line.other_workloads = std::move(workloads);
}

// What has changed without making the gate fail, and would go unguarded if the line kept it.
void add_other_declarations(const Record& record, const Record& line, Reasons& reasons) {
  if (record.suite != line.suite) reasons.push_back("is now in the suite " + record.suite);
  if (line.peer && !record.peer) reasons.emplace_back("is no longer a peer");
  if (record.needs && record.needs != line.needs.value_or(Needs()))
    reasons.push_back("needs " + record.needs->text());
}

class Acceptor {
 public:
  Acceptor(const Run& run, const Run& baseline, const AcceptOptions& options)
      : run_(run), options_(options), coverage_(run, baseline) {
    for (const Record& line : baseline.records) lines_[key_of(line)] = line;
    const Diff news = diff(baseline, run, options.diff);
    for (const CaseDiff& compared : news.cases) consider(compared);
  }

  Acceptance store_into(Run& baseline) && {
    baseline.records.clear();
    for (auto& [key, line] : lines_) baseline.records.push_back(std::move(line));
    return std::move(result_);
  }

 private:
  void consider(const CaseDiff& compared) {
    const Record* stored = compared.base != nullptr ? find_line(*compared.base) : nullptr;
    if (compared.head == nullptr || compared.head->status == Status::unsupported) {
      if (stored != nullptr) drop(compared, *stored);
    } else if (compared.head->is_failure()) {
      result_.changes.push_back({Action::kept, compared.id, "it is a peer, and failed"});
    } else if (compared.head->status == Status::unavailable) {
      if (compared.base != nullptr && compared.accuracy) move_to_absent_target(compared);
    } else if (compared.head->accuracy.cases > 0) {
      stored != nullptr ? update(compared, *stored) : add(compared);
    }
  }

  const Record* find_line(const Record& record) const {
    const auto found = lines_.find(key_of(record));
    return found == lines_.end() ? nullptr : &found->second;
  }

  // With `line` null, it removes the old one.
  void store(const Key& key, const Record* line, const Reasons& reasons) {
    const auto old = lines_.find(key);
    if (old != lines_.end() && is_newer(old->second))
      return result_.changes.push_back({Action::kept, key.first, "it is newer than the run"});
    Action action = old == lines_.end() ? Action::added : Action::changed;
    if (line == nullptr) {
      action = Action::removed;
      lines_.erase(old);
    } else {
      lines_[key] = *line;
      lines_[key].accepted.date = run_.date;
    }
    result_.changes.push_back({action, key.first, fmt::format("{}", fmt::join(reasons, "; "))});
  }

  bool is_newer(const Record& line) const {
    return line.accepted.date > run_.date ||
           (options_.is_later_commit && options_.is_later_commit(line.accepted.commit));
  }

  void take_commit(Record& line) const {
    line.accepted.commit = run_.commit;
    line.accepted.modified = run_.modified;
    line.accepted.uncommitted_at = run_.modified || run_.commit.empty() ? run_.date : "";
  }

  // Those of its workloads that the run did not speak for, and those that the run has it in.
  std::vector<std::string> workloads_after(const Record& line, const Record* record) const {
    const std::vector<std::string> now =
        record != nullptr ? record->workloads() : std::vector<std::string>();
    std::vector<std::string> all = line.workloads();
    std::erase_if(all, [&](const std::string& name) {
      return coverage_.chose_workload(line, name) && std::ranges::count(now, name) == 0;
    });
    for (const std::string& name : now) {
      if (std::ranges::count(all, name) == 0) all.push_back(name);
    }
    // A line's first workload is the one that can be dropped from the defaults.
    std::ranges::stable_partition(all, [&](const std::string& name) { return is_default(name); });
    return all;
  }

  bool is_default(const std::string& workload) const {
    return std::ranges::count(run_.scope.defaults, workload) != 0;
  }

  void place_in_workloads(const Record* record, Record& line, Reasons& reasons) const {
    const std::string& config = run_.scope.config;
    const std::string owner = default_owner(line, config);
    const std::vector<std::string> workloads = workloads_after(line, record);
    if (!std::ranges::is_permutation(workloads, line.workloads()))
      reasons.push_back(fmt::format("is now in the workloads [{}]", fmt::join(workloads, ", ")));
    const bool is_anothers = !owner.empty() && owner != config;
    if (is_anothers && std::ranges::is_permutation(workloads, line.workloads())) return;
    set_workloads(workloads, line);
    if (config.empty() || is_anothers) return;
    const bool by_default = is_default(line.workload);
    if (!owner.empty() && !by_default) reasons.emplace_back("is no longer run by default");
    if (line.accepted.default_of == "" && by_default) reasons.emplace_back("is now run by default");
    line.accepted.default_of = by_default ? config : "";
  }

  static bool has_accepted_slowdown(const CaseDiff& compared) {
    return compared.is_paired && compared.timing() == Timing::slower &&
           compared.time_outcome != Outcome::pass;
  }

  void add(const CaseDiff& compared) {
    const Record& record = *compared.head;
    Record line{.op = record.op,
                .variant = record.variant,
                .problem = record.problem,
                .architecture = record.architecture};
    take_declarations(record, line);
    take_figures(record, line);
    take_time(record, line);
    take_commit(line);
    Reasons unsaid;
    place_in_workloads(&record, line, unsaid);
    // A rename would otherwise forgive every slowdown since that commit.
    const Record* former = compared.former;
    const bool has_line =
        former != nullptr && !(former->accepted.commit + former->accepted.uncommitted_at).empty();
    if (has_line && !options_.all && !has_accepted_slowdown(compared)) {
      line.accepted.commit = former->accepted.commit;
      line.accepted.modified = former->accepted.modified;
      line.accepted.uncommitted_at = former->accepted.uncommitted_at;
    }
    const bool has_news = former != nullptr || compared.accuracy == Accuracy::worse;
    store(key_of(line), &line, has_news ? Reasons{compared.detail} : Reasons{});
  }

  static void update_accuracy(const CaseDiff& compared, Record& line, Reasons& reasons) {
    const Record& record = *compared.head;
    if (compared.accuracy_outcome != Outcome::pass || compared.accuracy == Accuracy::better ||
        compared.accuracy == Accuracy::worse) {
      reasons.push_back(compared.detail);
      take_figures(record, line);
    } else if (!record.peer) {
      for (ErrorStats figures : record.accuracy.figures) {
        if (find_like(line.accuracy.figures, figures)) continue;
        reasons.push_back("now has figures for " + figures.source());
        figures.worst_z = 0;
        line.accuracy.figures.push_back(figures);
      }
    }
    if (reasons.empty()) add_other_declarations(record, line, reasons);
    if (!reasons.empty()) take_declarations(record, line);
  }

  void update_time(const CaseDiff& compared, Record& line, Reasons& reasons) const {
    if (!compared.head->timing.time_ns || compared.head->peer) return;
    const bool is_faster = compared.timing() == Timing::faster;
    // Faster than another base, it may still be slower than at its own commit.
    const bool moves_commit = has_accepted_slowdown(compared) ||
                              (compared.is_paired && is_faster && run_.against == kAgainstBaseline);
    const bool moves_time =
        !compared.is_paired && (compared.time_outcome != Outcome::pass ||
                                (is_faster && compared.time_ratio().value_or(1) < 1 / kManyTimes));
    if (moves_commit) {
      take_commit(line);
      reasons.push_back(
          fmt::format("{}; this commit's speed is the accepted one", time_move_text(compared)));
    } else if (moves_time) {
      reasons.push_back(
          fmt::format("{}; pairing still goes by the line's commit", time_move_text(compared)));
    } else if (!line.timing.time_ns && line.problem != kEdges) {
      reasons.emplace_back("now has a time");
    } else {
      return;
    }
    take_time(*compared.head, line);
  }

  void update(const CaseDiff& compared, const Record& stored) {
    Record line = stored;
    Reasons reasons;
    update_accuracy(compared, line, reasons);
    update_time(compared, line, reasons);
    place_in_workloads(compared.head, line, reasons);
    if (options_.all) {
      take_declarations(*compared.head, line);
      take_figures(*compared.head, line);
      take_time(*compared.head, line);
      take_commit(line);
      if (reasons.empty() && line != stored) reasons.emplace_back("takes the run's values");
    }
    if (reasons.empty()) {
      ++result_.unchanged;
    } else {
      store(key_of(line), &line, reasons);
    }
  }

  void drop(const CaseDiff& compared, const Record& stored) {
    if (compared.head != nullptr && compared.head->reason.starts_with(kTooLarge))
      return result_.changes.push_back({Action::kept, compared.id, compared.head->reason});
    // Its successor may be in another shard, and needs its commit.
    if (compared.head == nullptr && run_.is_one_of_several_shards())
      return result_.changes.push_back(
          {Action::kept, compared.id, "only a whole run removes a line"});
    // It stays if the run only found it gone from some of its workloads.
    const std::vector<std::string> left = workloads_after(stored, nullptr);
    if (compared.head != nullptr || left.empty() || !coverage_.chose(stored))
      return store(key_of(stored), nullptr, {compared.detail});
    Record line = stored;
    Reasons reasons;
    place_in_workloads(nullptr, line, reasons);
    store(key_of(line), &line, reasons);
  }

  // It keeps the figures that it had, for a machine with that target.
  void move_to_absent_target(const CaseDiff& compared) {
    Record line = *compared.base;
    if (find_line(line) == nullptr) take_commit(line);
    line.target = compared.head->target;
    line.needs = compared.head->needs;
    store(key_of(line), &line, {compared.detail});
  }

  const Run& run_;
  const AcceptOptions& options_;
  Coverage coverage_;
  std::map<Key, Record> lines_;
  Acceptance result_;
};

}  // namespace

std::optional<Refusal> why_not_acceptable(const Run& run, bool allow_shard) {
  if (run.is_baseline) return Refusal{Outcome::bad_input, "this is a baseline, not a run file"};
  if (std::ranges::any_of(run.records, &Record::is_foreign)) {
    return Refusal{Outcome::bad_input, "this is Google Benchmark's JSON; `diff` takes it as it is"};
  }
  // A peer is held to its limits alone, so no line of the baseline waits for it.
  const auto blocks = [](const Record& record) { return record.is_failure() && !record.peer; };
  const auto failed = std::ranges::find_if(run.records, blocks);
  if (failed != run.records.end()) {
    return Refusal{Outcome::fail, fmt::format("{} case(s) failed, first {}: {}",
                                              std::ranges::count_if(run.records, blocks),
                                              failed->id(), failed->reason)};
  }
  if (run.records.size() < run.expected.size())
    return Refusal{Outcome::incomplete,
                   "it lacks cases that it selected, as when a shard is missing"};
  if (run.is_one_of_several_shards() && !allow_shard)
    return Refusal{Outcome::incomplete, why_a_shard_cannot_pass(run)};
  if (run.seed != 0) return Refusal{Outcome::bad_input, "a baseline holds the default seed only"};
  if (run.one_draw) return Refusal{Outcome::bad_input, "--one-draw gives no measure of drift"};
  if (std::ranges::none_of(run.records, &Record::ran))
    return Refusal{Outcome::incomplete, "nothing ran"};
  return std::nullopt;
}

Acceptance accept(const Run& run, Run& baseline, const AcceptOptions& options) {
  return Acceptor(run, baseline, options).store_into(baseline);
}

Acceptance accept_into(const Run& run, const std::filesystem::path& folder,
                       const AcceptOptions& options) {
  read_baseline(folder);  // Refuses a bad one before anything is created.
  const FolderLock lock(folder);
  Run baseline = read_baseline(folder);
  const Acceptance acceptance = accept(run, baseline, options);
  if (acceptance.count(Action::kept) < std::ssize(acceptance.changes))
    replace_file(baseline_file(folder), run_text(baseline));
  return acceptance;
}

}  // namespace kg
