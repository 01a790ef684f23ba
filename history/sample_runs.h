// For tests and benchmarks: made-up runs.
#pragma once
#include <algorithm>

#include "results/format/run_file.h"

namespace kg {

inline Record sample_record(std::string variant, std::string problem, double time_ns,
                            double error = 0.25) {
  return {.op = "conv",
          .variant = std::move(variant),
          .problem = std::move(problem),
          .precision = "f32",
          .suite = "kernel_suite",
          .target = "avx2",
          .architecture = "x86_64",
          .workload = "layers",
          .accuracy = {.cases = 1,
                       .probes_version = 1,
                       .inputs = "9f3c5a7e11d2b480",
                       .outputs = "03b1c9d47e6f2a58",
                       .figures = {{"normal", 50176, error, 1.25},
                                   {"positive", 50176, error, 0.75},
                                   {"sparse", 50176, error, 0.5}},
                       .snr_db = 131.5},
          .timing = {.operations = 57802752,
                     .bytes = 548864,
                     .time_ns = time_ns,
                     .samples_ns = std::vector(9, time_ns),
                     .testbed = "5a1e0c7d93b2f648"}};
}

inline Run sample_run(std::string commit, std::vector<Record> records) {
  Run run{
      .commit = std::move(commit), .date = "2027-01-01T00:00:00Z", .records = std::move(records)};
  for (const Record& record : run.records) {
    run.expected.push_back(record.id());
    const Testbed testbed{record.timing.testbed, "machine " + record.timing.testbed};
    if (record.ran() && std::ranges::count(run.machine.testbeds, testbed) == 0)
      run.machine.testbeds.push_back(testbed);
  }
  return run;
}

}  // namespace kg
