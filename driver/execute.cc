#include "driver/execute.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "driver/checking.h"
#include "driver/completeness.h"
#include "driver/hint.h"
#include "driver/host.h"
#include "driver/known_failures.h"
#include "driver/progress.h"
#include "kernels/device.h"
#include "kernels/hash.h"
#include "results/table.h"

namespace kg {
namespace {

// Keeps stored figures short, and free of the last bits of the reference, which vary by machine.
double rounded(double value, int digits) {
  if (value == 0) return 0;
  const double scale = std::pow(10.0, digits - 1 - std::floor(std::log10(value)));
  return scale >= 1 ? std::round(value * scale) / scale : std::round(value);
}

std::string replay_command(const Plan& plan, const Case& one, const std::string& problem) {
  const Selection& selection = plan.selection;
  std::string command =
      "kernelgate explain " +
      shell_word(fmt::format("{}/{}/{}", one.record.op, one.record.variant, problem));
  if (!selection.suites.empty())
    command += " --suite " + shell_word(plan.suites[one.suite].path.string());
  if (!selection.config.empty()) command += " --config " + shell_word(selection.config.string());
  for (const std::string& tensor : selection.tensors) command += " --tensor " + shell_word(tensor);
  if (selection.seed != 0) command += fmt::format(" --seed {}", selection.seed);
  if (selection.threads != 1) command += fmt::format(" --threads {}", selection.threads);
  return command;
}

// Adds failures to the record, and sets its status and reason from all that it has.
void add_failures(const Plan& plan, const Case& one, const std::vector<Failure>& failures,
                  Record& record) {
  for (Failure failure : failures) {
    const KnownFailure* known = excuse_for(plan.config, record, failure);
    failure.known = known != nullptr;
    failure.replay = replay_command(plan, one, failure.problem);
    const Status status = failure.known            ? Status::known_failure
                          : is_fatal(failure.kind) ? Status::crashed
                                                   : Status::failed;
    const bool outranks =
        record.status == Status::ok ||
        (!failure.known && record.status != Status::crashed && record.status != status);
    if (outranks) {
      record.status = status;
      record.reason = known != nullptr ? known->reason : failure.text();
    }
    record.failures.push_back(std::move(failure));
  }
}

Record pool(const Plan& plan, const Case& one, const MemberResults& results) {
  Record record = one.record;
  std::uint64_t inputs = hash(one.variant.types, plan.selection.seed);
  std::uint64_t outputs = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::optional<VariantResult>& result = results[i];
    if (!result) continue;
    record.choice = result->choice;
    add_failures(plan, one, result->failures, record);
    if (!result->failures.empty()) continue;
    ++record.cases;
    inputs = hash(one.members[i].text, inputs);
    outputs = hash(result->outputs, outputs);
    for (const Figures& figures : result->figures) pool_by_probe(record.figures, figures);
  }
  if (record.cases == 0) return record;
  record.inputs = to_hex(inputs);
  record.outputs = to_hex(outputs);
  for (Figures& figures : record.figures) {
    figures.rms = rounded(figures.rms, 5);
    figures.worst_z = rounded(figures.worst_z, 3);
  }
  return record;
}

Testbed testbed_of(const Plan& plan, const Case& one) {
  const std::string description =
      fmt::format("{}; {}; {} thread(s)", one.variant.hardware, plan.suites[one.suite].hello.build,
                  plan.selection.threads);
  return {to_hex(hash(description)), description};
}

void time_cases(const Plan& plan, Run& run) {
  std::vector<std::size_t> timed;
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    if (run.records[i].status == Status::ok && !plan.cases[i].is_pooled()) timed.push_back(i);
  }
  Progress progress("timing", timed.size(), true);
  Lane lane(plan);
  for (const std::size_t i : timed) {
    const Case& one = plan.cases[i];
    Record& record = run.records[i];
    Request request = lane.request(Verb::time, one, one.members.front());
    request.choice = record.choice;
    VariantResult result = lane.run(one.suite, request, one.members.front()).front();
    for (Failure& failure : result.failures) failure.problem = one.members.front().text;
    add_failures(plan, one, result.failures, record);
    progress.advance(record.id());
    if (record.status != Status::ok) continue;

    for (const double sample : result.samples_ns) record.samples_ns.push_back(rounded(sample, 5));
    std::vector<double> sorted = record.samples_ns;
    std::ranges::sort(sorted);
    record.time_ns = sorted.at(sorted.size() / 2);
    record.subnormal_slowdown = rounded(result.subnormal_slowdown, 3);
    const Testbed testbed = testbed_of(plan, one);
    record.testbed = testbed.id;
    if (std::ranges::count(run.machine.testbeds, testbed) == 0)
      run.machine.testbeds.push_back(testbed);
  }
}

void note_subnormal_slowdown(Run& run) {
  const auto is_slow = [](const Record& record) { return record.subnormal_slowdown >= 3; };
  const auto count = std::ranges::count_if(run.records, is_slow);
  if (count == 0) return;
  const Record& worst = *std::ranges::max_element(run.records, {}, &Record::subnormal_slowdown);
  run.notes.push_back(
      fmt::format("{} case(s) are 3 or more times slower on subnormal inputs; {} is {:.0f} times",
                  count, worst.id(), worst.subnormal_slowdown));
}

Machine machine_of(const Plan& plan) {
  std::set<std::string> architectures{host_device().architecture()};
  for (const Suite& suite : plan.suites) {
    for (const VariantInfo& variant : suite.hello.variants)
      architectures.insert(variant.architecture);
  }
  architectures.erase("");
  return {.cpu = host_device().hardware(),
          .architectures = {architectures.begin(), architectures.end()}};
}

}  // namespace

std::vector<Record> verify(const Plan& plan, std::span<const Case> cases, bool show_progress) {
  const std::vector<MemberResults> results = check_cases(plan, cases, show_progress);
  std::vector<Record> records;
  Lane lane(plan);
  std::set<std::string> hinted;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    Record& record = records.emplace_back(pool(plan, cases[i], results[i]));
    // Once for each variant: its other cases would say the same, and each try costs a check.
    if (record.status == Status::failed && hinted.insert(record.op + "/" + record.variant).second) {
      record.hint = declaration_hint(lane, cases[i], record);
    }
  }
  return records;
}

Run execute(const Plan& plan) {
  Run run{.commit = current_commit(),
          .date = utc_now(),
          .machine = machine_of(plan),
          .scope = plan.scope,
          .seed = plan.selection.seed,
          .notes = plan.notes,
          .records = verify(plan, plan.cases, true)};
  if (!plan.selection.no_timing) time_cases(plan, run);
  note_subnormal_slowdown(run);
  for (const Case& one : plan.cases) run.expected.push_back(one.record.id());
  std::ranges::move(outdated_known_failures(plan, run.records), std::back_inserter(run.notes));
  run.incomplete = gaps_in(plan);
  return run;
}

}  // namespace kg
