// The `kernelgate` command.
#include <fmt/format.h>

#include "cli/arguments.h"
#include "cli/exit_code.h"
#include "cli/init.h"
#include "driver/calibrate.h"
#include "driver/compare.h"
#include "driver/completeness.h"
#include "driver/execute.h"
#include "driver/explain.h"
#include "driver/explore.h"
#include "driver/host.h"
#include "driver/listing.h"
#include "driver/paired.h"
#include "kernels/error.h"
#include "results/baseline.h"
#include "results/comparison.h"
#include "results/file.h"
#include "results/report.h"

namespace kg {

static void fields(JsonWriter& writer, const Acceptance& counts) {
  writer.required("added", counts.added);
  writer.required("changed", counts.changed);
  writer.required("unchanged", counts.unchanged);
  writer.required("removed", counts.removed);
}

static void fields(JsonWriter& writer, const Explanation& explanation) {
  writer.required("verdict", explanation.outcome);
  writer.required("explanation", explanation.text);
}

namespace {

void print(const std::string& text) { fmt::print("{}", text); }

std::filesystem::path baseline_folder(const Arguments& arguments, const Config& config) {
  return arguments.baseline.empty() ? config.baseline : arguments.baseline;
}

Plan plan_of(const Arguments& arguments, const Config& config) {
  if (!arguments.out.empty()) require_writable(arguments.out);
  return make_plan(arguments.selection, config, built_in_suites());
}

Run saved(const Arguments& arguments, Run run) {
  if (!arguments.out.empty() && !run.records.empty()) replace_file(arguments.out, run_text(run));
  return run;
}

Outcome list(const Arguments& arguments, const Config& config) {
  const Plan plan = plan_of(arguments, config);
  print(arguments.json ? listing_json(plan) : listing_text(plan));
  if (!plan.cases.empty()) return Outcome::pass;
  fmt::print(stderr, "kernelgate: {}\n", printable(gaps_in(plan).front()));
  return Outcome::incomplete;
}

Outcome run(const Arguments& arguments, const Config& config) {
  const Plan plan = plan_of(arguments, config);
  const Run run = saved(
      arguments, arguments.explore > 0
                     ? explore(arguments.selection, config, built_in_suites(), arguments.explore)
                     : execute(plan));
  print(arguments.json ? run_text(run) : run_report(run));
  return outcome_of(run);
}

Outcome accept(const Arguments& arguments, const Config& config) {
  const Run run = read_run(arguments.head);
  if (const auto refusal = why_not_acceptable(run)) {
    fmt::print(stderr, "kernelgate: {}: nothing accepted: {}\n", printable(arguments.head.string()),
               printable(refusal->reason));
    return refusal->outcome;
  }
  const auto folder = baseline_folder(arguments, config);
  const Acceptance counts = accept_into(run, folder);
  print(arguments.json ? to_json(counts)
                       : fmt::format("{}: {} added, {} changed, {} unchanged, {} removed\n",
                                     baseline_file(folder).string(), counts.added, counts.changed,
                                     counts.unchanged, counts.removed));
  return Outcome::pass;
}

Diff print_diff(const Arguments& arguments, const Config& config, const Run& base,
                const Run& head) {
  Diff result =
      diff(base, head, {arguments.allow_new_variants, config.thresholds, arguments.max_slowdown});
  print(arguments.json ? diff_json(result) : diff_report(result, head, arguments.verbose));
  return result;
}

Outcome gate(const Arguments& arguments, const Config& config) {
  const auto folder = baseline_folder(arguments, config);
  Run baseline = read_baseline(folder);
  const Plan plan = plan_of(arguments, config);
  std::vector<Base> bases;
  if (!arguments.against.empty())
    bases = build_bases(plan, arguments.against, baseline, baseline_file(folder));
  if (const auto& suites = arguments.against_suites; !suites.empty())
    bases = {base_from(plan, suites.front().string(), suites)};
  add_base_accuracy(plan, bases, baseline);
  const Run head =
      saved(arguments, execute(plan, [&](Run& run) { time_against(plan, bases, run); }));
  const Diff result = print_diff(arguments, config, baseline, head);
  if (!arguments.json && !why_not_acceptable(head))
    print(accept_advice(result, arguments.out, arguments.baseline));
  return result.outcome;
}

Outcome diff(const Arguments& arguments, const Config& config) {
  const auto read = [](const std::filesystem::path& path) {
    return read_run(std::filesystem::is_directory(path) ? baseline_file(path) : path);
  };
  const Run base = read(arguments.base);
  return print_diff(arguments, config, base, read(arguments.head)).outcome;
}

Outcome compare(const Arguments& arguments, const Config& config) {
  const Run run = saved(arguments, compare_variants(plan_of(arguments, config)));
  print(arguments.json ? comparison_json(run) : comparison_report(run));
  return outcome_of(run);
}

Outcome calibrate(const Arguments& arguments, const Config& config) {
  const Calibration calibration = calibrate(plan_of(arguments, config), arguments.seconds);
  print(arguments.json ? calibration_json(calibration) : calibration_text(calibration));
  return Outcome::pass;
}

Outcome explain(const Arguments& arguments, const Config& config) {
  const Plan plan =
      make_plan(select_case(arguments.selection, arguments.id), config, built_in_suites());
  const Explanation explanation =
      explain(plan, read_baseline(baseline_folder(arguments, config)), arguments.dump);
  print(arguments.json ? to_json(explanation) : explanation.text);
  return explanation.outcome;
}

Outcome dispatch(const Arguments& arguments) {
  if (arguments.command == Command::init) return init(arguments.json);
  const Config config = read_config(arguments.selection.config);
  if (arguments.command == Command::diff) return diff(arguments, config);
  if (arguments.command == Command::list) return list(arguments, config);
  if (arguments.command == Command::run) return run(arguments, config);
  if (arguments.command == Command::accept) return accept(arguments, config);
  if (arguments.command == Command::gate) return gate(arguments, config);
  if (arguments.command == Command::compare) return compare(arguments, config);
  if (arguments.command == Command::calibrate) return calibrate(arguments, config);
  return explain(arguments, config);
}

}  // namespace
}  // namespace kg

int main(int argc, char** argv) {
  return kg::exit_code_of([&] {
    const auto arguments = kg::parse_command_line(argc, argv);
    return arguments ? kg::dispatch(*arguments) : kg::Outcome::pass;
  });
}
