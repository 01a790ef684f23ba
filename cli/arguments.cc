#include "cli/arguments.h"

#include "base/host.h"

namespace kg {

void add_plan_options(const Options& options, Arguments& arguments) {
  add_case_options(options, arguments.selection);
  add_dim_option(options, arguments);
  add_suite_option(options, arguments.selection);
  add_running_options(options, arguments.selection);
}

Plan plan_of(const Selection& selection) {
  return make_plan(selection, read_config(selection.config), built_in_suites());
}

void add_no_build_option(const Options& options, Arguments& arguments) {
  arguments.takes_no_build = true;
  options.flag("--no-build", arguments.no_build,
               "Take the suites as they are, without running `build`");
}

void add_dim_option(const Options& options, Arguments& arguments) {
  options.value("--dim", arguments.model.dims, "The size of a model's dynamic dimension")
      .shown_as("NAME=N");
}

void add_baseline_option(const Options& options, Arguments& arguments) {
  options.value("--baseline", arguments.baseline,
                "The baseline's folder (default: from the config)");
}

void add_allow_shard_option(const Options& options, Arguments& arguments) {
  options.flag("--allow-shard", arguments.allow_shard,
               "Let one shard of several stand for its own cases");
}

void add_diff_options(const Options& options, Arguments& arguments) {
  options.flag("--verbose", arguments.verbose, "Show every case");
  options.flag("--allow-new-variants", arguments.allow_new_variants,
               "Hold a variant with no baseline at all only to its limits");
  options
      .value("--max-slowdown", arguments.max_slowdown_percent,
             "The limit for paired and stored times, where a case has no threshold")
      .shown_as("PERCENT")
      .between(0.0, 1e4);
  add_allow_shard_option(options, arguments);
}

Option add_run_file_option(const Options& options, Arguments& arguments) {
  return options.value("--out", arguments.out, "Write a run file");
}

void add_report_options(const Options& options, Arguments& arguments) {
  options.value("--html", arguments.html, "Write a report as one web page");
  options.value("--markdown", arguments.markdown, "Write a summary for a pull request");
  options.value("--junit", arguments.junit, "Write JUnit XML");
  options.value("--csv", arguments.csv, "Write a row for each case");
}

}  // namespace kg
