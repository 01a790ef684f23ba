#include <fmt/format.h>

#include "base/host.h"
#include "base/table.h"
#include "cli/command.h"
#include "cli/model_support.h"
#include "cli/output.h"
#include "models/command/backend_tests.h"
#include "models/command/worker_backend.h"

namespace kg {
namespace {

class ModelTestCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    add_backend_options(options, arguments);
    options.value("folders", folders_, "Tests, or folders of them").required();
  }

  Outcome run(const Arguments& arguments) override {
    model::WorkerBackend backend(arguments.selection, read_config(arguments.selection.config),
                                 built_in_suites());
    std::vector<model::Mode> modes;
    for (const std::string& name : arguments.model.backend_names())
      std::ranges::move(model::modes_of(backend, name, arguments.model.precisions),
                        std::back_inserter(modes));
    const model::TestResults results = run_backend_tests(folders_, backend, modes);
    print(arguments, arguments.json ? tests_json(results) : tests_text(results));
    for (const model::TestResult& test : results.tests) {
      if (test.is_bad_input) fmt::print(stderr, "kernelgate: {}\n", printable(test.reason));
    }
    return results.outcome();
  }

 private:
  std::vector<std::filesystem::path> folders_;
};

const CommandRegistration<ModelTestCommand> kModelTestCommand(
    "model test", "Run folders in the layout of ONNX's backend tests");

}  // namespace
}  // namespace kg
