// The options that several commands share.
#pragma once
#include "base/options.h"
#include "driver/plan/plan.h"
#include "driver/plan/selection_options.h"
#include "models/command/options.h"

namespace kg {

struct Arguments {
  std::string command;
  Selection selection;
  model::ModelOptions model;
  bool json = false, verbose = false, allow_new_variants = false, allow_shard = false;
  std::filesystem::path out, html, markdown, junit, csv;
  std::filesystem::path baseline, dump;
  std::optional<double> max_slowdown_percent;
  bool takes_no_build = false, no_build = false;

  // Whether the command starts by running the configured `build`.
  bool builds() const { return takes_no_build && !no_build && selection.suites.empty(); }
};

// All that chooses cases and suites and says how they run, with --dim for a model as a workload.
void add_plan_options(const Options& options, Arguments& arguments);
// The plan that those options mean.
Plan plan_of(const Selection& selection);

// The command then builds first, unless it is told not to.
void add_no_build_option(const Options& options, Arguments& arguments);
void add_dim_option(const Options& options, Arguments& arguments);
void add_baseline_option(const Options& options, Arguments& arguments);
void add_allow_shard_option(const Options& options, Arguments& arguments);
// --verbose, --allow-new-variants, --max-slowdown and --allow-shard.
void add_diff_options(const Options& options, Arguments& arguments);
Option add_run_file_option(const Options& options, Arguments& arguments);
// --html, --markdown, --junit and --csv.
void add_report_options(const Options& options, Arguments& arguments);

}  // namespace kg
