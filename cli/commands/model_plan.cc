#include <fmt/format.h>

#include "base/host.h"
#include "base/table.h"
#include "cli/command.h"
#include "cli/model_support.h"
#include "cli/output.h"
#include "cli/output_files.h"
#include "models/command/planner.h"
#include "models/command/worker_backend.h"

namespace kg {
namespace {

class ModelPlanCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    add_backend_options(options, arguments).at_most_once();
    add_model_file_options(options, arguments);
    options
        .value("--min-snr", arguments.model.min_snr_db,
               "The least signal-to-noise ratio of any output")
        .shown_as("DB")
        .between(-300.0, 300.0)
        .required();
    options.value("--out", arguments.out, "Where to save it (default: MODEL.plan.json, here)");
    options.value("--html", arguments.html, "Plot its error by depth");
  }

  void finish_parsing(Arguments& arguments) override {
    if (arguments.out.empty())
      arguments.out = arguments.model.file.filename().replace_extension(".plan.json");
  }

  Outcome run(const Arguments& arguments) override {
    const std::filesystem::path& path = arguments.out;
    model::WorkerBackend backend(arguments.selection, read_config(arguments.selection.config),
                                 built_in_suites());
    model::Session session(arguments.model, backend);
    const model::Planned planned = plan_precisions(session);
    if (planned.plan) write_output(path, plan_text(*planned.plan));
    show_comparison(arguments, planned.comparison);
    if (!arguments.json)
      print(arguments, planned.plan ? fmt::format("Saved as {}\n", printable(path.string()))
                                    : "No plan was saved.\n");
    return conclude_comparison(arguments, planned.comparison);
  }
};

const CommandRegistration<ModelPlanCommand> kModelPlanCommand(
    "model plan", "The fastest mix of precisions within an error budget");

}  // namespace
}  // namespace kg
