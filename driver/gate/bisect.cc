#include "driver/gate/bisect.h"

#include <fmt/format.h>

#include <cmath>

#include "base/table.h"
#include "bench/pairing/paired.h"
#include "driver/run/execute.h"
#include "results/gate/diff.h"
#include "results/report/report.h"

namespace kg {
namespace {

// A commit's one case, beside the good commit's.
struct Reading {
  std::optional<Accuracy> accuracy;
  std::optional<TimeChange> time;
  std::string detail;
};

class Bisector {
 public:
  // The case is named as `bad` has it.
  Bisector(const Selection& selection, const Config& config, const std::string& bad)
      : good_tree_(std::make_shared<Worktree>("good", selection, config)),
        tree_(std::make_shared<Worktree>("bisect", selection, config)) {
    pattern_.selection = selection;
    pattern_.config = config;
    const Plan plan = built_base(pattern_, tree_, bad).plan;
    if (plan.cases.empty()) throw InputError(fmt::format("{:.12} does not have this case", bad));
    pattern_.suites = plan.suites;
    pattern_.cases = {plan.cases.front()};
  }

  // Throws InputError if the commit cannot serve.
  void hold_against(const std::string& good) {
    bases_.clear();
    bases_.push_back(built_base(pattern_, good_tree_, good));
    const Plan plan = plan_of_the_case(bases_.front());
    good_ = {.is_baseline = true, .records = check_into_records(plan, plan.cases, false)};
    if (good_.records.empty() || good_.records.front().accuracy.cases == 0 ||
        good_.records.front().is_failure()) {
      throw InputError(
          fmt::format("the good commit {:.12} does not have this case, or does not pass it", good));
    }
  }

  // Throws InputError if the commit cannot be tested.
  Reading read(const std::string& commit, bool timed) {
    const Plan plan = plan_of_the_case(built_base(pattern_, tree_, commit));
    Run run{.records = check_into_records(plan, plan.cases, false)};
    if (run.records.empty()) throw InputError(fmt::format("{:.12} does not run this case", commit));
    if (timed) time_against(plan, bases_, run);
    if (plan.cases.front().lost_its_device(run.records.front()))
      throw InputError(run.records.front().reason);
    if (!run.incomplete.empty()) throw InputError(run.incomplete.front());
    good_.records.front().variant = run.records.front().variant;
    const Diff result = diff(good_, run, {.thresholds = plan.config.thresholds});
    const CaseDiff& compared = result.cases.front();
    const bool is_timed = compared.time && compared.time->pairs > 0;
    return {compared.accuracy, is_timed ? compared.time : std::nullopt, compared.detail};
  }

  // Halfway, so that noise is as far as it can be from either answer.
  void aim_at(double ratio) {
    halfway_ = std::sqrt(ratio);
    pattern_.config.thresholds.push_back({std::regex(""), halfway_, {}});
  }

  bool is_bad(const std::string& commit, const std::string& symptom) {
    const Reading reading = read(commit, symptom == "time");
    if (symptom == "failure") return reading.accuracy == Accuracy::failed;
    if (reading.accuracy == Accuracy::failed)
      throw InputError(fmt::format("{:.12} fails this case", commit));
    if (symptom == "error" && reading.accuracy != Accuracy::added)
      return reading.accuracy == Accuracy::worse;
    if (!reading.time) throw InputError(fmt::format("{:.12} cannot be compared", commit));
    return reading.time->ratio > halfway_;
  }

 private:
  // Under the name that the commit has for it. With no case if that is not clear.
  Plan plan_of_the_case(const Base& commit) const {
    const std::vector<const Case*> found = commit.counterparts(pattern_.cases.front());
    Plan plan = commit.plan;
    plan.cases.clear();
    if (found.size() == 1) plan.cases = {*found.front()};
    return plan;
  }

  std::shared_ptr<Worktree> good_tree_, tree_;
  Plan pattern_;
  std::vector<Base> bases_;
  Run good_;
  double halfway_ = 1;
};

Bisection symptom_of(const Reading& reading, bool only_time) {
  Bisection result{"", reading.detail, {}, {}};
  if (reading.accuracy == Accuracy::failed) {
    result.symptom = "failure";
  } else if (reading.accuracy == Accuracy::worse && !only_time) {
    result.symptom = "error";
  } else if (reading.time) {
    result.detail = "its time changed by " + change_text(*reading.time);
    if (reading.time->timing == Timing::slower) result.symptom = "time";
  }
  return result;
}

// A commit on a branch is held against a good one that it may never have contained, and can look
// bad for that alone. So the search keeps to one line of descent, and enters a branch only from the
// merge that brought the symptom in, against the commit that the branch started from.
class Search {
 public:
  Search(const Git& git, Bisector& bisector, Bisection& result)
      : git_(git), bisector_(bisector), result_(result) {}

  // The bisector holds against `good`.
  void run(const std::string& good, const std::string& bad) {
    const std::vector<std::string> line = line_of_descent(good, bad);
    std::size_t low = 0;
    std::size_t high = line.size() - 1;
    while (const auto next = nearest_to_middle(line, low, high)) {
      if (const auto is_bad = test(line[*next])) (*is_bad ? high : low) = *next;
    }
    result_.suspects.assign(line.begin() + static_cast<Index>(low) + 1,
                            line.begin() + static_cast<Index>(high) + 1);
    if (result_.suspects.size() == 1) enter_branches(line[low], line[high]);
  }

 private:
  std::vector<std::string> parents_of(const std::string& commit) const {
    return lines_of(git_({"rev-parse", commit + "^@"}));
  }

  // From `good` to `bad`, through the first parent of each that descends from `good`.
  std::vector<std::string> line_of_descent(const std::string& good, const std::string& bad) const {
    std::map<std::string, std::vector<std::string>> descendants{{good, {}}};
    for (const std::string& entry :
         lines_of(git_({"rev-list", "--ancestry-path", "--parents", bad, "^" + good}))) {
      const std::vector<std::string> ids = lines_of(entry, ' ');
      descendants[ids.front()].assign(ids.begin() + 1, ids.end());
    }
    std::vector<std::string> line{bad};
    while (line.back() != good) {
      line.push_back(*std::ranges::find_if(descendants.at(line.back()), [&](const std::string& id) {
        return descendants.contains(id);
      }));
    }
    std::ranges::reverse(line);
    return line;
  }

  std::optional<std::size_t> nearest_to_middle(const std::vector<std::string>& line,
                                               std::size_t low, std::size_t high) const {
    const auto longer_side = [&](std::size_t i) { return std::max(i - low, high - i); };
    std::optional<std::size_t> best;
    for (std::size_t i = low + 1; i < high; ++i) {
      const bool is_skipped = std::ranges::count(result_.skipped, line[i]) != 0;
      if (!is_skipped && (!best || longer_side(i) < longer_side(*best))) best = i;
    }
    return best;
  }

  // Whether it is bad; nothing if it cannot be tested.
  std::optional<bool> test(const std::string& commit) {
    try {
      const bool is_bad = bisector_.is_bad(commit, result_.symptom);
      fmt::print(stderr, "{:.12} is {}\n", commit, is_bad ? "bad" : "good");
      return is_bad;
    } catch (const InputError& error) {
      skip(commit, error);
      return std::nullopt;
    }
  }

  void skip(const std::string& commit, const InputError& error) {
    fmt::print(stderr, "skipped: {}\n", printable(error.what()));
    result_.skipped.push_back(commit);
  }

  // The merge stays the one at fault unless a branch has the symptom by itself.
  void enter_branches(const std::string& good_parent, const std::string& merge) {
    for (const std::string& tip : parents_of(merge)) {
      const auto fork = git_.attempt({"merge-base", good_parent, tip});
      if (!fork || *fork == tip) continue;
      try {
        bisector_.hold_against(*fork);
      } catch (const InputError& error) {
        skip(*fork, error);
        continue;
      }
      if (test(tip).value_or(false)) return run(*fork, tip);
    }
  }

  const Git& git_;
  Bisector& bisector_;
  Bisection& result_;
};

}  // namespace

Bisection bisect(const Selection& selection, const Config& config, const std::string& good,
                 const std::string& bad, bool only_time) {
  const Git git(config.folder());
  const std::string start = git.commit(good);
  const std::string end = git.commit(bad);
  if (start == end || !git.is_ancestor(start, end)) {
    throw InputError(
        fmt::format("the good commit '{}' must be an ancestor of the bad one '{}'", good, bad));
  }
  Bisector bisector(selection, config, end);
  bisector.hold_against(start);
  const Reading reading = bisector.read(end, true);
  Bisection result = symptom_of(reading, only_time);
  if (result.symptom.empty()) return result;
  if (result.symptom == "time" && reading.time) bisector.aim_at(reading.time->ratio);
  Search(git, bisector, result).run(start, end);
  return result;
}

Outcome outcome_of(const Bisection& bisection) {
  return bisection.suspects.size() == 1 ? Outcome::pass : Outcome::incomplete;
}

std::string bisection_text(const Bisection& bisection, const Config& config) {
  if (bisection.symptom.empty()) {
    return fmt::format("The bad commit is no worse than the good one: {}\n",
                       printable(bisection.detail));
  }
  std::string text =
      fmt::format("At the bad commit, {}.\n{}\n", printable(bisection.detail),
                  bisection.suspects.size() == 1
                      ? "The first bad commit is:"
                      : "Some commits could not be tested. The first bad one is among:");
  for (const std::string& commit : bisection.suspects) {
    text += printable(Git(config.folder())(
                {"log", "-1", "--no-show-signature", "--format=%H %s", commit, "--"})) +
            '\n';
  }
  return text;
}

static void fields(JsonWriter& writer, const Bisection& bisection) {
  writer.required("commit", bisection.suspects.size() == 1
                                ? std::optional(bisection.suspects.front())
                                : std::nullopt);
  writer.required("metric", bisection.symptom);
  writer.required("detail", bisection.detail);
  writer.required("suspects", bisection.suspects);
  writer.required("skipped", bisection.skipped);
}

std::string bisection_json(const Bisection& bisection) { return to_json(bisection); }

}  // namespace kg
