// The options that fill a Selection, in the groups that commands and suites take them in.
#pragma once
#include "base/options.h"
#include "driver/plan/selection.h"

namespace kg {

void add_config_option(const Options& options, Selection& selection);
void add_suite_option(const Options& options, Selection& selection);
void add_variant_option(const Options& options, Selection& selection);
void add_shard_option(const Options& options, Selection& selection);
void add_strict_option(const Options& options, Selection& selection);
void add_sanitize_option(const Options& options, Selection& selection);

// Which cases: --op, --variant, --workload, --shapes, --shape and --batch.
void add_case_options(const Options& options, Selection& selection);
// How a worker calls kernels: --config, --threads, --seed, --timeout and --cold.
void add_worker_options(const Options& options, Selection& selection);
// Those of a worker, with --tensor and --no-timing.
void add_running_options(const Options& options, Selection& selection);

}  // namespace kg
