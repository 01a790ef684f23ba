#include "results/gate/diff.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/json.h"
#include "base/nearest.h"
#include "results/gate/accuracy_diff.h"
#include "results/gate/scope.h"
#include "results/gate/time_diff.h"

namespace kg {
namespace {

constexpr std::size_t kMostRenamesGuessed = 200;

VariantKind kind_of(const Record& record) {
  return {record.op, record.variant, record.precision, record.target};
}

std::string variant_key(const Record& record) {
  return fmt::format("{} {}", record.variant_id(), record.architecture);
}

// Compares the accuracy of every case that either side has.
class CaseMatcher {
 public:
  CaseMatcher(const Run& base, const Run& head, const DiffOptions& options)
      : base_(base), head_(head), options_(options), coverage_(head, base) {
    for (const Record& line : base.records) add_stored(line);
    if (!base.is_baseline) return;
    for (const Record& record : head.base_records) {
      add_stored(record);
      from_base_build_.insert(find_stored(record.id(), record.architecture));
    }
  }

  Diff match() && {
    result_.incomplete = head_.incomplete;
    for (const Record& record : head_.records) {
      result_.cases.push_back(compare_accuracy(stored_for(record), &record, options_.thresholds));
      if (record.status == Status::unavailable) result_.unverified.push_back(record.target);
    }
    if (options_.allow_new_variants) allow_new_variants();
    follow_renames();
    add_absent();
    guess_renamed_benchmarks();
    std::ranges::sort(result_.unverified);
    result_.unverified.erase(std::ranges::unique(result_.unverified).begin(),
                             result_.unverified.end());
    return std::move(result_);
  }

 private:
  // Whether the head's selection decides which of the base's records count.
  bool is_scoped() const { return base_.is_baseline && !head_.is_baseline; }

  void add_stored(const Record& record) {
    if (!by_id_.try_emplace({record.id(), record.architecture}, &record).second) return;
    stored_.push_back(&record);
    stored_variants_.insert(variant_key(record));
  }

  const Record* find_stored(const std::string& id, const std::string& architecture) const {
    const auto found = by_id_.find({id, architecture});
    return found == by_id_.end() ? nullptr : found->second;
  }

  // A case whose hardware is absent has no architecture, but may have had one that is here.
  const Record* stored_for(const Record& record) const {
    if (record.status != Status::unavailable) return find_stored(record.id(), record.architecture);
    for (const std::string& architecture : head_.machine.architectures) {
      if (const Record* line = find_stored(record.id(), architecture)) return line;
    }
    return nullptr;
  }

  bool is_new_variant(const CaseDiff& compared) const {
    return compared.accuracy == Accuracy::added &&
           (compared.head->is_foreign() || !stored_variants_.contains(variant_key(*compared.head)));
  }

  void allow_new_variants() {
    for (CaseDiff& compared : result_.cases) {
      if (is_new_variant(compared)) compared.accuracy_outcome = Outcome::pass;
    }
  }

  FormerNames former_names_of_new_variants() const {
    std::set<std::string> present(head_.scope.left_out.begin(), head_.scope.left_out.end());
    for (const Record& record : head_.records) present.insert(record.variant_id());
    for (const std::string& id : head_.shard ? head_.shard->all : head_.expected)
      present.insert(id.substr(0, id.find('/', id.find('/') + 1)));
    std::set<VariantKind> gone;
    std::set<VariantKind> added;
    for (const Record* line : stored_) {
      if (line->is_foreign() || line->peer || present.contains(line->variant_id())) continue;
      if (!is_scoped() || from_base_build_.contains(line) || coverage_.would_list_variant_of(*line))
        gone.insert(kind_of(*line));
    }
    for (const CaseDiff& compared : result_.cases) {
      if (is_new_variant(compared) && !compared.head->is_foreign())
        added.insert(kind_of(*compared.head));
    }
    return former_names(gone, added, options_.retired);
  }

  // A new variant's case against that of each variant that it may have replaced.
  std::vector<CaseDiff> compare_with_formers(const Record& head,
                                             const std::vector<std::string>& formers) const {
    std::vector<CaseDiff> all;
    for (const std::string& name : formers) {
      const Record* line =
          find_stored(fmt::format("{}/{}/{}", head.op, name, head.problem), head.architecture);
      if (line != nullptr) all.push_back(compare_accuracy(line, &head, options_.thresholds));
    }
    return all;
  }

  void follow_renames() {
    struct Problem {
      std::vector<CaseDiff*> cases;
      std::vector<std::vector<CaseDiff>> comparisons;
      std::vector<std::vector<Candidacy>> candidacies;
    };
    const FormerNames formers = former_names_of_new_variants();
    std::map<std::pair<std::string, std::string>, Problem> problems;
    for (CaseDiff& compared : result_.cases) {
      const auto names = formers.find(compared.head->variant_id());
      if (names == formers.end() || !is_new_variant(compared)) continue;
      std::vector<CaseDiff> comparisons = compare_with_formers(*compared.head, names->second);
      if (comparisons.empty()) continue;
      Problem& problem = problems[{compared.head->op, compared.head->problem}];
      std::vector<Candidacy>& own = problem.candidacies.emplace_back();
      for (const CaseDiff& with : comparisons)
        own.push_back({with.base->variant, with.accuracy != Accuracy::worse});
      problem.cases.push_back(&compared);
      problem.comparisons.push_back(std::move(comparisons));
    }
    for (const auto& [key, problem] : problems) {
      const std::vector<Succession> successions = match_successors(problem.candidacies);
      for (std::size_t i = 0; i < successions.size(); ++i) {
        succeed(*problem.cases[i], problem.comparisons[i][successions[i].candidacy],
                successions[i].is_sure);
      }
    }
  }

  // The case stays new, since it has no line of its own, unless it is surely worse.
  static void succeed(CaseDiff& compared, const CaseDiff& with_former, bool is_sure) {
    const std::string& name = with_former.base->variant;
    const std::string change =
        with_former.detail.empty() ? "its accuracy is the same" : with_former.detail;
    compared.detail =
        fmt::format("{} {}: {}", is_sure ? "in place of" : "if it replaces", name, change);
    if (!is_sure) {
      compared.accuracy_outcome = Outcome::incomplete;
      return;
    }
    compared.former = with_former.base;
    compared.accuracy_outcome = worse_of(compared.accuracy_outcome, with_former.accuracy_outcome);
    if (with_former.accuracy == Accuracy::worse) compared.accuracy = Accuracy::worse;
  }

  // Adds what the base has, or the head set out to run, and the head lacks.
  void add_absent() {
    std::set<std::string> ids;
    std::set<const Record*> matched;
    for (const CaseDiff& compared : result_.cases) {
      ids.insert(compared.id);
      matched.insert(compared.base);
    }
    for (const Record* line : stored_) {
      // A run speaks for one architecture, whereas a baseline has a line for each.
      const bool present = head_.is_baseline ? matched.contains(line) : ids.contains(line->id());
      if (present || (line->accuracy.cases == 0 && !line->is_failure())) continue;
      const bool must_be_chosen = is_scoped() && !from_base_build_.contains(line);
      if (must_be_chosen && !coverage_.chose(*line)) continue;
      if (must_be_chosen && !coverage_.could_run(*line)) {
        result_.unverified.push_back(line->target);
        continue;
      }
      CaseDiff& compared = result_.cases.emplace_back(compare_accuracy(line, nullptr, {}));
      if (must_be_chosen && coverage_.dropped(*line))
        compared.detail =
            fmt::format("{} is no longer among the default workloads", line->workload);
      if (line->accepted.date.empty() && line->accepted.commit.empty() &&
          from_base_build_.contains(line))
        compared.detail = "only the base build has it; if that is meant, list it under [[retired]]";
      ids.insert(compared.id);
    }
    const auto is_absent = [&](const std::string& id) { return !ids.contains(id); };
    if (const auto count = std::ranges::count_if(head_.expected, is_absent); count > 0) {
      result_.incomplete.push_back(fmt::format(
          "{} was selected but has no record{}", *std::ranges::find_if(head_.expected, is_absent),
          count > 1 ? fmt::format(", nor have {} more", count - 1) : ""));
    }
  }

  // Another project's benchmarks have nothing but their names to go by.
  void guess_renamed_benchmarks() {
    std::vector<std::string_view> added;
    std::vector<CaseDiff*> gone;
    for (CaseDiff& compared : result_.cases) {
      if (!compared.record().is_foreign()) continue;
      if (compared.base == nullptr && compared.accuracy == Accuracy::added)
        added.push_back(compared.id);
      if (compared.head == nullptr) gone.push_back(&compared);
    }
    if (added.empty() || std::max(added.size(), gone.size()) > kMostRenamesGuessed) return;
    for (CaseDiff* compared : gone)
      compared->detail += fmt::format("; if it was renamed, the nearest new name is {}",
                                      nearest(compared->id, added));
  }

  const Run& base_;
  const Run& head_;
  const DiffOptions& options_;
  Coverage coverage_;
  std::vector<const Record*> stored_;
  std::map<std::pair<std::string, std::string>, const Record*> by_id_;  // And architecture.
  std::set<std::string> stored_variants_;
  std::set<const Record*> from_base_build_;  // It ran these, so they count whatever the scope.
  Diff result_;
};

void conclude(Diff& result) {
  result.outcome = result.incomplete.empty() ? Outcome::pass : Outcome::incomplete;
  for (const CaseDiff& compared : result.cases)
    result.outcome = worse_of(result.outcome, compared.outcome());
}

}  // namespace

Outcome worse_of(Outcome a, Outcome b) { return a == Outcome::fail || b == Outcome::pass ? a : b; }

Diff diff(const Run& base, const Run& head, const DiffOptions& options) {
  Diff result = CaseMatcher(base, head, options).match();
  judge_times(base, head, options, result);
  if (head.is_one_of_several_shards()) {
    if (!options.allow_shard) result.incomplete.push_back(why_a_shard_cannot_pass(head));
  } else if (result.incomplete.empty() && std::ranges::none_of(head.records, &Record::ran)) {
    result.incomplete.emplace_back("nothing ran");
  }
  conclude(result);
  return result;
}

Diff against_nothing(const Run& run) {
  Diff result{Outcome::pass, run.incomplete, {}, {}};
  for (const Record& record : run.records) {
    result.cases.push_back(
        record.is_failure()
            ? compare_accuracy(nullptr, &record, {})
            : CaseDiff{.id = record.id(), .head = &record, .detail = record.reason});
  }
  judge_paired_times({}, result);
  conclude(result);
  return result;
}

static void fields(JsonWriter& writer, const CaseDiff& compared) {
  writer.required("id", compared.id);
  writer.required("accuracy", compared.accuracy);
  writer.required("timing", compared.timing());
  writer.required("time_ratio", compared.time_ratio());
  const bool has_interval = compared.time && compared.time->highest > 0;
  writer.required("time_interval", has_interval ? std::optional(std::vector{compared.time->lowest,
                                                                            compared.time->highest})
                                                : std::nullopt);
  writer.required("pairs", compared.time ? compared.time->pairs : 0);
  writer.required("timing_detail", compared.time ? compared.time->detail : "");
  writer.required("verdict", compared.outcome());
  writer.required("detail", compared.detail);
  writer.required("status",
                  compared.head != nullptr ? std::optional(compared.head->status) : std::nullopt);
  writer.required("time_ns",
                  compared.head != nullptr ? compared.head->timing.time_ns : std::nullopt);
  writer.required("base_time_ns", compared.base_ns);
  if (compared.head == nullptr || !compared.slower_prepare_from_ns) return;
  writer.required("prepare_ns", compared.head->timing.prepare_ns);
  writer.required("base_prepare_ns", compared.slower_prepare_from_ns);
}

namespace {

struct DiffWithNotes {
  const Diff& diff;
  const std::vector<std::string>& notes;
};

void fields(JsonWriter& writer, const DiffWithNotes& all) {
  writer.required("verdict", all.diff.outcome);
  writer.required("incomplete", all.diff.incomplete);
  writer.required("unverified", all.diff.unverified);
  writer.required("notes", all.notes);
  writer.required("shared_shift", all.diff.shared_shift);
  writer.required("cases", all.diff.cases);
}

}  // namespace

std::string diff_json(const Diff& diff, const std::vector<std::string>& notes) {
  return to_json(DiffWithNotes{diff, notes}, true);
}

}  // namespace kg
