#include "base/host.h"
#include "cli/command.h"
#include "cli/output.h"
#include "driver/run/execute.h"
#include "driver/run/explore.h"
#include "results/report/report.h"

namespace kg {
namespace {

class RunCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    add_plan_options(options, arguments);
    add_shard_option(options, arguments.selection);
    add_sanitize_option(options, arguments.selection);
    add_no_build_option(options, arguments);
    add_run_file_option(options, arguments);
    add_report_options(options, arguments);
    options.value("--explore", explore_seconds_, "Check fresh edge shapes and data for this long")
        .shown_as("SECONDS")
        .between(0.01, 1e7);
  }

  Outcome run(const Arguments& arguments) override {
    const Selection& selection = arguments.selection;
    const Run run = explore_seconds_ > 0 ? explore(selection, read_config(selection.config),
                                                   built_in_suites(), explore_seconds_)
                                         : run_plan(plan_of(selection));
    write_outputs(arguments, run, against_nothing(run));
    print(arguments, arguments.json ? run_text(run) : run_report(run));
    return outcome_of(run);
  }

 private:
  double explore_seconds_ = 0;
};

const CommandRegistration<RunCommand> kRunCommand("run", "Check cases, then time them");

}  // namespace
}  // namespace kg
