// In place of the `model` commands, in a build without the ONNX library.
#include <kernelgate/error.h>

#include "cli/command.h"
#include "cli/model_workloads.h"

namespace kg {
namespace {

[[noreturn]] void refuse() {
  throw InputError("this kernelgate was built without the ONNX library, so it reads no models");
}

class NoModelCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& /*arguments*/) override {
    options.ignore_the_rest();
  }
  Outcome run(const Arguments& /*arguments*/) override { refuse(); }
};

const CommandRegistration<NoModelCommand> kNoModelCommand("model", "Not in this build");

}  // namespace

void expand_model_workloads(Arguments& arguments) {
  for (const std::string& workload : arguments.selection.workloads) {
    if (workload.ends_with(".onnx")) refuse();
  }
}

}  // namespace kg
