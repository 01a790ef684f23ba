#include "bench/pairing/compare.h"

#include "cli/command.h"
#include "cli/output.h"
#include "results/report/comparison.h"

namespace kg {
namespace {

class CompareCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    add_plan_options(options, arguments);
    add_no_build_option(options, arguments);
    add_run_file_option(options, arguments);
    add_report_options(options, arguments);
    options.flag("--one-draw", arguments.selection.one_draw,
                 "Check each probe once: quicker, but no measure of drift");
  }

  void finish_parsing(Arguments& arguments) override { arguments.selection.timed_only = true; }

  Outcome run(const Arguments& arguments) override {
    const Run run = compare_variants(plan_of(arguments.selection));
    write_outputs(arguments, run, against_nothing(run));
    print(arguments, arguments.json ? comparison_json(run) : comparison_report(run));
    return outcome_of(run);
  }
};

const CommandRegistration<CompareCommand> kCompareCommand(
    "compare", "Variants side by side: speed against error");

}  // namespace
}  // namespace kg
