#include "driver/run/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <kernelgate/error.h>

#include "base/table.h"
#include "driver/check/worker_pool.h"
#include "driver/plan/completeness.h"
#include "driver/run/execute.h"
#include "results/gate/diff.h"

namespace kg {
namespace {

constexpr int kMostTries = 5000;
constexpr int kMostCostlyTries = 4;  // Each waits for a time or memory limit.

class Shrinker {
 public:
  Shrinker(WorkerPool& workers, const Case& test_case, Member member, Failure failure)
      : lane_(workers),
        case_(test_case),
        member_(std::move(member)),
        failure_(std::move(failure)) {}

  void shrink() {
    while (step()) {
    }
  }
  const Member& member() const { return member_; }
  const Failure& failure() const { return failure_; }

 private:
  // Moves to the first simpler problem that fails in the same way.
  bool step() {
    const auto answer =
        lane_.ask(case_.suite, lane_.request(Verb::simpler, case_, member_), member_);
    if (!std::holds_alternative<Reply>(answer)) return false;
    for (const ProblemInfo& problem : std::get<Reply>(answer).problems) {
      if (!problem.error.empty() || !problem.declined.front().empty() ||
          problem.text == member_.text)
        continue;
      if (std::ssize(tried_) >= kMostTries || costly_ >= kMostCostlyTries) return false;
      if (!tried_.insert(problem.text).second) continue;
      const Member simpler{problem.text, problem.operations, problem.memory.front()};
      Request request = lane_.request(Verb::check, case_, simpler);
      request.choice = failure_.candidate;
      request.only_choice = true;
      const auto failures = lane_.run(case_.suite, request, simpler).front().failures;
      costly_ += std::ranges::any_of(failures, is_costly, &Failure::kind) ? 1 : 0;
      const auto same = std::ranges::find(failures, failure_.kind, &Failure::kind);
      if (same == failures.end()) continue;
      member_ = simpler;
      failure_ = *same;
      failure_.problem = simpler.text;
      return true;
    }
    return false;
  }

  WorkerPool& lane_;
  const Case& case_;
  Member member_;
  Failure failure_;
  std::set<std::string> tried_;
  int costly_ = 0;
};

// The text, or why there is none.
std::variant<std::string, Failure> diagnosis(WorkerPool& workers, const Case& test_case,
                                             const Member& member, int choice,
                                             const std::filesystem::path& dump) {
  Request request = workers.request(Verb::explain, test_case, member);
  request.choice = choice;
  request.dump = dump.string();
  const auto answer = workers.ask(test_case.suite, request, member);
  if (const auto* reply = std::get_if<Reply>(&answer)) return reply->explanation;
  return std::get<WorkerFailure>(answer).failure;
}

Explanation explain_pass(const Run& run, const Run& baseline, const Config& config) {
  const Record& record = run.records.front();
  Table table({"probe", ">candidate", ">threads", ">samples", ">rms", ">worst z", ">misrounded"});
  for (const ErrorStats& figures : record.accuracy.figures) {
    table.add({figures.probe, std::to_string(figures.candidate), std::to_string(figures.threads),
               fmt::format("{}", figures.samples), fmt::format("{:.4g}", figures.rms),
               fmt::format("{:.2f}", figures.worst_z), fmt::format("{}", figures.misrounded)});
  }
  const Diff result = diff(baseline, run, {.thresholds = config.thresholds});
  const CaseDiff& compared = result.cases.front();
  return {compared.accuracy_outcome == Outcome::fail ? Outcome::fail : Outcome::pass,
          fmt::format("{} is within its limits.\n{}against the baseline: {}{}\n", record.id(),
                      table.text(), name_of(compared.accuracy.value_or(Accuracy::added)),
                      compared.detail.empty() ? "" : " (" + compared.detail + ")")};
}

std::string explain_failure(WorkerPool& workers, const Case& test_case, const Record& record,
                            const std::filesystem::path& dump) {
  const Failure& first = *std::ranges::min_element(record.accuracy.failures, {}, &Failure::known);
  const Member& member = *std::ranges::find(test_case.members, first.problem, &Member::text);
  std::string text = fmt::format("{} {}\n", name_of(record.status), record.id());
  for (const Failure& failure : record.accuracy.failures) {
    if (failure.problem == first.problem) text += fmt::format("  {}\n", printable(failure.text()));
  }
  if (first.known) text += fmt::format("known: {}\n", printable(record.reason));
  if (!record.accuracy.hint.empty()) text += record.accuracy.hint + "\n";
  if (!is_fatal(first.kind)) {
    const auto found = diagnosis(workers, test_case, member, first.candidate, dump);
    if (const auto* pattern = std::get_if<std::string>(&found)) {
      text += *pattern;
    } else if (!dump.empty()) {
      text += fmt::format("no tensors: {}\n", printable(std::get<Failure>(found).message));
    }
  }

  Shrinker shrinker(workers, test_case, member, first);
  shrinker.shrink();
  return text + fmt::format("smallest failing shape: {}\n  {}\n", shrinker.member().text,
                            printable(shrinker.failure().text()));
}

}  // namespace

Selection select_case(Selection selection, const std::string& id) {
  const std::size_t first = id.find('/');
  const std::size_t second = id.find('/', first + 1);
  const std::string variant = id.substr(first + 1, second - first - 1);
  if (second == std::string::npos || !is_variant_name(variant)) {
    throw InputError(fmt::format("'{}' is not a case id, which reads op/variant/problem", id));
  }
  std::string problem = id.substr(second + 1);
  if (const std::size_t data = problem.find(kDataAttribute); data != std::string::npos) {
    if (selection.tensors.empty())
      throw InputError("this case ran on given tensors: add its --tensor options");
    problem.resize(data);
  }
  selection.ops = {id.substr(0, first)};
  selection.variants = "^" + variant + "$";
  (problem == kEdges ? selection.workloads : selection.shapes) = {problem};
  return selection;
}

Explanation explain(const Plan& plan, const Run& baseline, const std::filesystem::path& dump) {
  if (plan.cases.empty() || plan.cases.front().members.empty()) {
    return {Outcome::incomplete, printable(gaps_in(plan).front()) + "\n"};
  }
  if (!dump.empty()) std::filesystem::create_directories(dump);
  const Run run = run_plan(plan);
  const Case& test_case = plan.cases.front();
  const Record& record = run.records.front();
  if (test_case.lost_its_device(record))
    return {Outcome::incomplete, printable(record.reason) + "\n"};
  WorkerPool workers(plan);
  if (!record.accuracy.failures.empty()) {
    return {record.is_failure() ? Outcome::fail : Outcome::pass,
            explain_failure(workers, test_case, record, dump)};
  }
  Explanation explanation = explain_pass(run, baseline, plan.config);
  if (dump.empty()) return explanation;
  const auto found =
      diagnosis(workers, test_case, test_case.members.front(), record.timing.choice, dump);
  if (const auto* failure = std::get_if<Failure>(&found))
    throw InputError("--dump: " + failure->message);
  explanation.text += std::get<std::string>(found);
  return explanation;
}

}  // namespace kg
