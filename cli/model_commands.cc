#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/output_files.h"
#include "driver/host.h"
#include "models/command/backend_tests.h"
#include "models/command/planner.h"
#include "models/command/workload.h"
#include "results/baseline.h"
#include "results/table.h"

namespace kg {
namespace {

// The page is the model's own, and not that of its records.
Arguments without_page(Arguments arguments) {
  arguments.html.clear();
  return arguments;
}

void show(const Arguments& arguments, const model::Comparison& comparison) {
  if (!arguments.html.empty()) write_output(arguments.html, comparison_page(comparison));
  if (!arguments.json) print(arguments, comparison_text(comparison));
}

Outcome conclude(const Arguments& arguments, const model::Comparison& comparison) {
  const Outcome outcome = outcome_of(comparison.run);
  print(arguments,
        arguments.json ? comparison_json(comparison) : fmt::format("{}\n", verdict_word(outcome)));
  return outcome;
}

}  // namespace

void commands::expand_models(Arguments& arguments) {
  if (!arguments.command.starts_with("model"))
    model::expand_model_workloads(arguments.selection, arguments.model.dims);
}

Outcome commands::model_test(const Arguments& arguments) {
  model::WorkerBackend backend(arguments.selection, read_config(arguments.selection.config),
                               built_in_suites());
  std::vector<model::Mode> modes;
  for (const std::string& name : arguments.model.backend_names())
    std::ranges::move(model::modes_of(backend, name, arguments.model.precisions),
                      std::back_inserter(modes));
  const model::TestResults results = run_backend_tests(arguments.files, backend, modes);
  print(arguments, arguments.json ? tests_json(results) : tests_text(results));
  for (const model::TestResult& test : results.tests) {
    if (test.is_bad_input) fmt::print(stderr, "kernelgate: {}\n", printable(test.reason));
  }
  return results.outcome();
}

Outcome commands::model_compare(const Arguments& arguments) {
  const Config config = read_config(arguments.selection.config);
  const bool gates = arguments.gates || !arguments.baseline.empty();
  const Run baseline = gates ? read_baseline(baseline_folder(arguments, config)) : Run();
  model::WorkerBackend backend(arguments.selection, config, built_in_suites());
  model::Session session(arguments.model, backend);
  const model::Comparison comparison = compare_modes(session);
  show(arguments, comparison);
  if (gates) return report_diff(without_page(arguments), config, baseline, comparison.run).outcome;
  write_outputs(without_page(arguments), comparison.run, against_nothing(comparison.run));
  return conclude(arguments, comparison);
}

Outcome commands::model_plan(const Arguments& arguments) {
  const std::filesystem::path& path = arguments.out;
  model::WorkerBackend backend(arguments.selection, read_config(arguments.selection.config),
                               built_in_suites());
  model::Session session(arguments.model, backend);
  const model::Planned planned = plan_precisions(session);
  if (planned.plan) write_output(path, plan_text(*planned.plan));
  show(arguments, planned.comparison);
  if (!arguments.json)
    print(arguments, planned.plan ? fmt::format("Saved as {}\n", printable(path.string()))
                                  : "No plan was saved.\n");
  return conclude(arguments, planned.comparison);
}

}  // namespace kg
