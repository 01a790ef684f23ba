// libFuzzer's entry into each reader. KERNELGATE_FUZZ names which. Anything but a result or an
// InputError is a finding.
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include <kernelgate/ops/attention.h>
#include <kernelgate/ops/elementwise.h>
#include <kernelgate/ops/matmul.h>
#include <kernelgate/ops/movement.h>
#include <kernelgate/ops/pool.h>
#include <kernelgate/ops/row_ops.h>

#include "driver/plan/config.h"
#include "driver/plan/shape_file.h"
#include "kernels/core/npy.h"
#include "models/inputs.h"
#include "models/lockstep.h"
#include "models/onnx_file.h"
#include "models/rewrite.h"
#include "results/report/exports.h"
#include "results/report/report.h"

namespace kg {
namespace {

std::filesystem::path as_file(const std::string& bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

void descriptor(const std::string& text) {
  for (const Op* op : {&MatMul::op(), &Conv::op(), &Deconv::op(), &Pool::op(), &Attention::op(),
                       &LayerNorm::op(), &Relu::op(), &Add::op(), &Permute::op(), &Concat::op()}) {
    std::unique_ptr<Problem> problem;
    try {
      problem = parse_problem(*op, text);
    } catch (const InputError&) {
      continue;
    }
    problem->features();
    problem->operations();
    problem->scratch_elements();
    problem->signature({}).output.size();
    // Ids are typed back in.
    try {
      if (parse_problem(*op, problem->text())->text() != problem->text()) std::abort();
    } catch (const InputError&) {
      std::abort();
    }
  }
}

void run_file(const std::string& text) {
  const Run run = read_run(as_file(text));
  const Diff result = diff(run, run, {});
  diff_report(result, run, true);
  junit_xml(result);
  csv_table(result, run);
  run_text(run);
}

void evaluate(model::Graph loaded) {
  const model::Graph graph = rewritten(std::move(loaded));
  run_graph(graph, complete_inputs(graph, {}, {}, 0),
            [](const model::Node&, const model::Call& call) {
              if (call.problem->operations() > 1e6) throw InputError("too slow to fuzz");
              return call.evaluate();
            });
}

const std::map<std::string, void (*)(const std::string&)> kReaders{
    {"descriptor", descriptor},
    {"shapes",
     [](const std::string& text) {
       for (const char* op : {"conv", "pool", "softmax"}) read_shape_file(as_file(text), op);
     }},
    {"config", [](const std::string& text) { read_config(as_file(text)); }},
    {"run", run_file},
    {"npy", [](const std::string& bytes) { read_npy(as_file(bytes)); }},
    {"model", [](const std::string& bytes) { evaluate(model::read_model(as_file(bytes))); }},
    {"network", [](const std::string& text) { evaluate(model::parse_model(text)); }}};

}  // namespace
}  // namespace kg

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const name = std::getenv("KERNELGATE_FUZZ");
  static const auto reader = kg::kReaders.at(name != nullptr ? name : "descriptor");
  try {
    reader({data, size});
  } catch (const kg::InputError&) {
    return 0;
  }
  return 0;
}
