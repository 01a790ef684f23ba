// In place of model_commands.cc, in a build without the ONNX library.
#include "cli/commands.h"
#include "kernels/error.h"

namespace kg {
namespace {

[[noreturn]] void refuse() {
  throw InputError("this kernelgate was built without the ONNX library, so it reads no models");
}

}  // namespace

void commands::expand_models(Arguments& arguments) {
  for (const std::string& workload : arguments.selection.workloads) {
    if (workload.ends_with(".onnx")) refuse();
  }
}

Outcome commands::model_test(const Arguments&) { refuse(); }
Outcome commands::model_compare(const Arguments&) { refuse(); }
Outcome commands::model_plan(const Arguments&) { refuse(); }

}  // namespace kg
