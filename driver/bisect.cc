#include "driver/bisect.h"

#include <fmt/format.h>

#include <cmath>

#include "driver/execute.h"
#include "driver/paired.h"
#include "results/diff.h"
#include "results/report.h"
#include "results/table.h"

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
  Bisector(const Selection& selection, const Config& config,
           const std::vector<std::filesystem::path>& suites, const std::string& good)
      : good_tree_("good", config, suites), tree_("bisect", config, suites) {
    pattern_.selection = selection;
    pattern_.config = config;
    bases_.push_back(base_from(pattern_, good, good_tree_.build(good)));
    const Plan& plan = bases_.front().plan;
    good_ = {.is_baseline = true, .records = verify(plan, plan.cases, false)};
    if (good_.records.empty() || good_.records.front().cases == 0 ||
        good_.records.front().is_failure()) {
      throw InputError(
          fmt::format("the good commit {:.12} does not have this case, or does not pass it", good));
    }
  }

  // Throws InputError if the commit cannot be tested.
  Reading read(const std::string& commit, bool timed) {
    const Plan plan = base_from(pattern_, commit, tree_.build(commit)).plan;
    Run run{.records = verify(plan, plan.cases, false)};
    if (run.records.empty() || !run.records.front().ran())
      throw InputError(fmt::format("{:.12} does not run this case", commit));
    if (timed) time_against(plan, bases_, run);
    const Diff result = diff(good_, run, {.thresholds = plan.config.thresholds});
    const CaseDiff& one = result.cases.front();
    const bool is_timed = one.time && one.time->pairs > 0;
    return {one.accuracy, is_timed ? one.time : std::nullopt, one.detail};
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
  Worktree good_tree_, tree_;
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

}  // namespace

Bisection bisect(const Selection& selection, const Config& config,
                 const std::vector<std::filesystem::path>& suites, const std::string& good,
                 const std::string& bad, bool only_time) {
  const Git git(config.folder());
  const std::string start = git.commit(good);
  std::string first_bad = git.commit(bad);
  if (start == first_bad || !git.attempt({"merge-base", "--is-ancestor", start, first_bad})) {
    throw InputError(
        fmt::format("the good commit '{}' must be an ancestor of the bad one '{}'", good, bad));
  }
  Bisector bisector(selection, config, suites, start);
  const Reading reading = bisector.read(first_bad, true);
  Bisection result = symptom_of(reading, only_time);
  if (result.symptom.empty()) return result;
  if (result.symptom == "time" && reading.time) bisector.aim_at(reading.time->ratio);

  for (Git::Words range{"^" + start};;) {
    // Best first, by how evenly each divides the rest.
    Git::Words words{"rev-list", "--bisect-all", first_bad};
    words.insert(words.end(), range.begin(), range.end());
    result.suspects = lines_of(git(words));
    for (std::string& line : result.suspects) line.resize(line.find(' '));
    const auto next = std::ranges::find_if(result.suspects, [&](const std::string& commit) {
      return commit != first_bad && std::ranges::count(result.skipped, commit) == 0;
    });
    if (next == result.suspects.end()) {
      words[1] = "--reverse";
      result.suspects = lines_of(git(words));
      return result;
    }
    try {
      const bool is_bad = bisector.is_bad(*next, result.symptom);
      fmt::print(stderr, "{:.12} is {}\n", *next, is_bad ? "bad" : "good");
      if (is_bad) first_bad = *next;
      if (!is_bad) range.push_back("^" + *next);
    } catch (const InputError& error) {
      fmt::print(stderr, "skipped: {}\n", printable(error.what()));
      result.skipped.push_back(*next);
    }
  }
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
