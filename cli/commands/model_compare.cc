#include "base/host.h"
#include "cli/command.h"
#include "cli/model_support.h"
#include "cli/output.h"
#include "models/command/worker_backend.h"
#include "results/format/baseline.h"

namespace kg {
namespace {

// The page is the model's own, and not that of its records.
Arguments without_page(Arguments arguments) {
  arguments.html.clear();
  return arguments;
}

class ModelCompareCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    add_backend_options(options, arguments);
    add_model_file_options(options, arguments);
    options
        .value("--against", arguments.model.against,
               "Measure errors from this back end, and not from fp64")
        .shown_as("BACKEND");
    options.flag("--no-timing", arguments.selection.no_timing, "Check only");
    options.flag("--gate", gates_, "Also diff against the baseline");
    options.value("--baseline", arguments.baseline, "The same, against this folder");
    options.value("--plan", plan_, "Run a saved mix of precisions");
    options.value("--dump", arguments.model.dump,
                  "Write the outputs, and a bad layer's inputs, here as .npy");
    add_run_file_option(options, arguments);
    add_report_options(options, arguments);
  }

  void finish_parsing(Arguments& arguments) override { arguments.model.plan = plan_; }

  std::vector<std::filesystem::path> input_files() const override { return {plan_}; }

  Outcome run(const Arguments& arguments) override {
    const Config config = read_config(arguments.selection.config);
    const bool gates = gates_ || !arguments.baseline.empty();
    const Run baseline = gates ? read_baseline(baseline_folder(arguments, config)) : Run();
    model::WorkerBackend backend(arguments.selection, config, built_in_suites());
    model::Session session(arguments.model, backend);
    const model::Comparison comparison = compare_modes(session);
    show_comparison(arguments, comparison);
    if (gates)
      return report_diff(without_page(arguments), config, baseline, comparison.run).outcome;
    write_outputs(without_page(arguments), comparison.run, against_nothing(comparison.run));
    return conclude_comparison(arguments, comparison);
  }

 private:
  bool gates_ = false;
  std::filesystem::path plan_;
};

const CommandRegistration<ModelCompareCommand> kModelCompareCommand(
    "model compare", "The error of each layer, and the first that is wrong");

}  // namespace
}  // namespace kg
