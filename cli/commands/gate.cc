#include "driver/gate/gate.h"

#include "cli/command.h"
#include "cli/output.h"
#include "results/format/baseline.h"
#include "results/gate/accept.h"
#include "results/report/report.h"

namespace kg {
namespace {

class GateCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    add_plan_options(options, arguments);
    add_shard_option(options, arguments.selection);
    add_sanitize_option(options, arguments.selection);
    add_strict_option(options, arguments.selection);
    add_no_build_option(options, arguments);
    add_run_file_option(options, arguments);
    add_report_options(options, arguments);
    add_baseline_option(options, arguments);
    add_diff_options(options, arguments);
    const Option suites = options.value("--against-suite", against_suites_,
                                        "Pair with a suite that is already built");
    options
        .value("--against", against_,
               "Pair with a build of the merge base with REF, or with 'baseline'")
        .shown_as("REF")
        .not_empty()
        .excludes(suites);
  }

  Outcome run(const Arguments& arguments) override {
    const Plan plan = plan_of(arguments.selection);
    const Run baseline = read_baseline(baseline_folder(arguments, plan.config));
    std::vector<Base> bases;
    if (!against_.empty()) bases = build_bases(plan, against_, baseline);
    if (!against_suites_.empty())
      bases = {base_from(plan, against_suites_.front().string(), against_suites_)};
    const bool has_one_base = !bases.empty() && against_ != kAgainstBaseline;
    const Run head =
        run_against(plan, bases, has_one_base ? bases.front().name : against_, baseline);
    const Diff result = report_diff(arguments, plan.config, baseline, head);
    if (!arguments.json && !why_not_acceptable(head))
      print(arguments, accept_advice(result, head, arguments.out, arguments.baseline));
    return result.outcome;
  }

 private:
  std::string against_;
  std::vector<std::filesystem::path> against_suites_;
};

const CommandRegistration<GateCommand> kGateCommand(
    "gate", "Run, and diff against the baseline and any base build");

}  // namespace
}  // namespace kg
