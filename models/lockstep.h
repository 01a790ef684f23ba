// Runs a graph in fp64 and in each mode, a node at a time, so that only live tensors are held.
#pragma once
#include "kernels/core/user_inputs.h"
#include "models/call.h"
#include "models/graph.h"
#include "models/mode.h"

namespace kg::model {

// A float tensor that a layer reads, and that would need converting if the two differ in format.
struct Link {
  Index from = -1;  // The layer that made it; -1 for an input of the graph.
  Index elements = 0;
  bool is_converted = false;  // Only for the first reader that needs it so.
};

// One node in one mode. The figures are signal-to-noise ratios, in decibels.
struct Layer {
  const AvailableVariant* available = nullptr;  // Null on the reference.
  bool is_fused = false;                        // Another layer's kernel does its work.
  std::string precision = "f32";                // In which it reads.
  std::string problem = {};

  std::optional<double> format_db = {};    // A perfect kernel, on the reference's inputs.
  std::optional<double> kernel_db = {};    // This kernel against that one.
  std::optional<double> isolated_db = {};  // This kernel, on the reference's inputs.
  double accumulated_db = kExactDb;        // On the mode's own inputs.

  ErrorStats figures = {};
  std::vector<Failure> failures = {};
  std::uint64_t outputs = 0;  // A digest.
  std::vector<double> samples_ns = {};
  std::vector<Link> links = {};
  std::map<std::string, Array> operands = {};  // Of a mode's first layer that fails.
};

struct Pass {
  Mode mode;
  std::vector<Layer> layers = {};  // One for each node.
  std::vector<Shared> outputs = {};
  std::vector<Link> output_links = {};  // To fp32.
  double snr_db = kExactDb;             // Of the worst output.

  // Null if there is none.
  const Layer* first_bad() const;
};

struct Evaluation {
  std::vector<Shared> outputs;  // In fp64.
  std::vector<Pass> passes;
};

struct LockstepOptions {
  Effort effort = Effort::judged;  // With `output`, nothing runs in isolation.
  // Errors are measured from the first mode's results, and not from fp64. Verdicts never are.
  bool against_first = false;
  std::function<void(const Node&)> on_node = {};
};

// Throws InputError, naming the node.
Evaluation run_in_lockstep(const Graph& graph, const Tensors& inputs, Backend& backend,
                           const std::vector<Mode>& modes, const LockstepOptions& options);

// Only on `kernels`. Returns the outputs.
std::vector<Shared> run_graph(
    const Graph& graph, const Tensors& inputs,
    const std::function<std::vector<double>(const Node&, const Call&)>& kernels);

}  // namespace kg::model
