#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "driver/bisect.h"
#include "driver/calibrate.h"
#include "driver/checkout.h"
#include "driver/compare.h"
#include "driver/completeness.h"
#include "driver/execute.h"
#include "driver/explain.h"
#include "driver/explore.h"
#include "driver/gate.h"
#include "driver/host.h"
#include "driver/listing.h"
#include "results/accept.h"
#include "results/baseline.h"
#include "results/comparison.h"
#include "results/report.h"
#include "results/table.h"

namespace kg {

static void fields(JsonWriter& writer, const Explanation& explanation) {
  writer.required("verdict", explanation.outcome);
  writer.required("explanation", explanation.text);
}

namespace {

Plan plan_of(const Selection& selection) {
  return make_plan(selection, read_config(selection.config), built_in_suites());
}

}  // namespace

Outcome commands::build(const Arguments& arguments) {
  const Config config = read_config(arguments.selection.config);
  if (config.build.empty() && !arguments.if_present)
    throw InputError("kernelgate.toml has no `build`");
  build_checkout(config);
  if (arguments.json) print(arguments, "{}\n");
  return Outcome::pass;
}

Outcome commands::list(const Arguments& arguments) {
  const Plan plan = plan_of(arguments.selection);
  print(arguments, arguments.json ? listing_json(plan) : listing_text(plan));
  if (!plan.cases.empty() || gaps_in(plan).empty()) return Outcome::pass;
  fmt::print(stderr, "kernelgate: {}\n", printable(gaps_in(plan).front()));
  return Outcome::incomplete;
}

Outcome commands::run(const Arguments& arguments) {
  const Selection& selection = arguments.selection;
  const Run run = arguments.explore > 0 ? explore(selection, read_config(selection.config),
                                                  built_in_suites(), arguments.explore)
                                        : execute(plan_of(selection));
  write_outputs(arguments, run, against_nothing(run));
  print(arguments, arguments.json ? run_text(run) : run_report(run));
  return outcome_of(run);
}

Outcome commands::gate(const Arguments& arguments) {
  const Plan plan = plan_of(arguments.selection);
  const Run baseline = read_baseline(baseline_folder(arguments, plan.config));
  std::vector<Base> bases;
  if (!arguments.against.empty()) bases = build_bases(plan, arguments.against, baseline);
  if (const auto& suites = arguments.against_suites; !suites.empty())
    bases = {base_from(plan, suites.front().string(), suites)};
  const bool has_one_base = !bases.empty() && arguments.against != kAgainstBaseline;
  const Run head =
      run_against(plan, bases, has_one_base ? bases.front().name : arguments.against, baseline);
  const Diff result = report_diff(arguments, plan.config, baseline, head);
  if (!arguments.json && !why_not_acceptable(head))
    print(arguments, accept_advice(result, head, arguments.out, arguments.baseline));
  return result.outcome;
}

Outcome commands::compare(const Arguments& arguments) {
  const Run run = compare_variants(plan_of(arguments.selection));
  write_outputs(arguments, run, against_nothing(run));
  print(arguments, arguments.json ? comparison_json(run) : comparison_report(run));
  return outcome_of(run);
}

Outcome commands::calibrate(const Arguments& arguments) {
  const Calibration calibration = kg::calibrate(plan_of(arguments.selection), arguments.seconds);
  print(arguments, arguments.json ? calibration_json(calibration) : calibration_text(calibration));
  return Outcome::pass;
}

Outcome commands::explain(const Arguments& arguments) {
  const Plan plan = plan_of(select_case(arguments.selection, arguments.id));
  const Explanation explanation =
      kg::explain(plan, read_baseline(baseline_folder(arguments, plan.config)), arguments.dump);
  print(arguments, arguments.json ? to_json(explanation) : explanation.text);
  return explanation.outcome;
}

Outcome commands::bisect(const Arguments& arguments) {
  const Selection selection = select_case(arguments.selection, arguments.id);
  const Config config = read_config(selection.config);
  const Bisection result =
      kg::bisect(selection, config, arguments.good, arguments.bad, arguments.only_time);
  print(arguments, arguments.json ? bisection_json(result) : bisection_text(result, config));
  return outcome_of(result);
}

}  // namespace kg
