// Variants side by side: their speed against their error.
#pragma once
#include "results/format/run_file.h"

namespace kg {

struct Standing {
  const Record* record;
  std::optional<double> speed_up;  // Over the fastest peer of the same precision.
  bool unbeaten;                   // No other variant is both faster and more accurate.
};

// For each problem of the run, its timed variants, fastest first.
std::vector<std::vector<Standing>> standings(const Run& run);

// A table for each problem, then totals for each workload.
std::string comparison_report(const Run& run);
// The run's JSON, with each record's standing and the totals added.
std::string comparison_json(const Run& run);

}  // namespace kg
