#include "models/lockstep.h"

#include <utility>

#include "models/memory.h"
#include "models/naming.h"
#include "models/ops/table.h"
#include "models/placed_call.h"
#include "models/tensor_precisions.h"

namespace kg::model {
namespace {

std::string precision_of(Format format) { return Numerics{format, format, format}.precision(); }

std::vector<double> rectified(std::vector<double> values, bool rectifies) {
  if (rectifies) std::ranges::replace_if(values, [](double value) { return value < 0; }, 0.0);
  return values;
}

// A node in fp64, with the one call that it may have made.
struct ReferenceResult {
  std::vector<Shared> inputs, results;
  std::optional<Call> call = {};
  std::vector<double> of_call = {};
};

// What errors are measured from.
struct ComparisonBase {
  std::vector<double> of_call;
  Shared result;
};

class ModeRunner {
 public:
  ModeRunner(const Wiring& wiring, const Tensors& inputs, Backend& backend, Mode mode,
             Effort effort)
      : graph_(wiring.graph),
        backend_(backend),
        effort_(effort),
        memory_(wiring, inputs),
        precisions_(graph_),
        pass_{std::move(mode)} {}

  // Returns its own results, which can be the standard for other modes.
  ComparisonBase step(std::size_t position, const ReferenceResult& truth,
                      const ComparisonBase& standard) {
    const Node& node = graph_.nodes[position];
    Layer& layer = pass_.layers.emplace_back();
    layer.is_fused =
        node.is_absorbed || (node.op == "Relu" && precisions_.is_rectified(node.inputs[0]));
    std::optional<PlacedCall> placement;
    ComparisonBase own{{}, {}};
    if (truth.call && !layer.is_fused) {
      const bool takes_mode =
          truth.call->is_dot() || precisions_.are_all_in(node, pass_.mode.precision);
      placement =
          PlacedCall::find(backend_, pass_.mode, pass_.mode.precisions_for(node.name, takes_mode),
                           *truth.call, truth.of_call, node.feeds_only_relu);
    }
    if (placement && truth.call) {
      layer.available = &placement->available();
      layer.problem = placement->problem();
      if (effort_ != Effort::output)
        own.of_call = isolate(*placement, *truth.call, truth.of_call, standard, layer);
    }
    const std::vector<Shared> results = accumulate(node, truth, placement, layer);
    const bool rectifies = placement && placement->rectifies();
    layer.accumulated_db =
        snr_db(results[0]->values, rectified(standard.result->values, rectifies));
    account(position, truth, rectifies, layer);
    memory_.advance(position, results);
    own.result = results[0];
    if (own.of_call.empty()) own.of_call = truth.of_call;
    return own;
  }

  Pass finish(const std::vector<Shared>& standard) && {
    pass_.outputs = memory_.read(graph_.outputs);
    for (std::size_t i = 0; i < standard.size(); ++i) {
      pass_.snr_db = std::min(pass_.snr_db, snr_db(pass_.outputs[i]->values, standard[i]->values));
      if (!is_float(standard[i]->type)) continue;
      std::ranges::copy(precisions_.read({graph_.outputs[i]}, {standard[i]}, "f32"),
                        std::back_inserter(pass_.output_links));
    }
    return std::move(pass_);
  }

 private:
  std::vector<double> isolate(const PlacedCall& placement, const Call& call,
                              const std::vector<double>& exact, const ComparisonBase& standard,
                              Layer& layer) {
    Executed executed = placement.run(call, effort_);
    Response& response = executed.response;
    if (!response.failures.empty() && !std::exchange(has_failed_, true)) {
      const Signature signature = call.problem->signature({});
      const Reals operands = placement.operands(call);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        if (!operands[i].empty())
          layer.operands[signature.inputs[i].name] = {f64, signature.inputs[i].dims, operands[i]};
      }
    }
    layer.failures = std::move(response.failures);
    if (executed.output.empty()) return {};
    layer.figures = response.figures;
    layer.samples_ns = std::move(response.samples_ns);
    layer.outputs = hash(response.output.view().bytes());
    layer.format_db = snr_db(executed.ideal, rectified(exact, placement.rectifies()));
    layer.kernel_db = snr_db(executed.output, executed.ideal);
    layer.isolated_db = snr_db(executed.output, rectified(standard.of_call, placement.rectifies()));
    return std::move(executed.output);
  }

  // Where a kernel gives nothing, or earlier errors make no sense to this node, the reference
  // stands in, so that later layers are still judged.
  std::vector<Shared> accumulate(const Node& node, const ReferenceResult& truth,
                                 const std::optional<PlacedCall>& placement, Layer& layer) {
    std::vector<Shared> inputs = memory_.read(node.inputs);
    if (!placement && inputs == truth.inputs) return truth.results;
    const Kernels kernels = [&](const Call& call) {
      const bool is_lost = !layer.failures.empty() && !layer.isolated_db;
      if (!placement || is_lost || call.problem->text() != truth.call->problem->text())
        return call.evaluate();
      // Dynamic quantization finds other grids on other data.
      const auto own =
          call.stated ? PlacedCall::find(backend_, pass_.mode, {}, call, {}, false) : placement;
      if (!own) return call.evaluate();
      Executed executed = own->run(call, Effort::output);
      std::ranges::move(executed.response.failures, std::back_inserter(layer.failures));
      return executed.output.empty() ? call.evaluate() : std::move(executed.output);
    };
    try {
      return run_node(node, std::move(inputs), kernels);
    } catch (const InputError&) {
      return truth.results;
    }
  }

  void account(std::size_t position, const ReferenceResult& truth, bool rectifies, Layer& layer) {
    const Node& node = graph_.nodes[position];
    const bool is_integer_node = layer.is_fused || (truth.call && truth.call->stated);
    if (layer.available == nullptr && !layer.is_fused && op_table().at(node.op).only_moves &&
        node.op != "Relu") {
      for (const std::string& output : node.outputs) precisions_.pass_on(node.inputs[0], output);
      return;
    }
    const bool reads_floats = node.op == "QuantizeLinear" || node.op == "DynamicQuantizeLinear";
    layer.precision = layer.available != nullptr ? precision_of(layer.available->numerics.input)
                      : is_integer_node && (layer.is_fused || !reads_floats) ? "int8"
                                                                             : "f32";
    if (node.op != "Shape" && node.op != "Size")
      layer.links = precisions_.read(node.inputs, truth.inputs, layer.precision);
    const Type type = truth.results[0]->type;
    if (!is_float(type) && !is_byte(type)) return;
    precisions_.make(node.outputs[0],
                     layer.available != nullptr ? precision_of(layer.available->numerics.output)
                     : is_byte(type) || layer.is_fused || node.output_grid ? "int8"
                                                                           : "f32",
                     static_cast<Index>(position), rectifies);
  }

  const Graph& graph_;
  Backend& backend_;
  Effort effort_;
  Memory memory_;
  TensorPrecisions precisions_;
  Pass pass_;
  bool has_failed_ = false;
};

}  // namespace

const Layer* Pass::first_bad() const {
  const auto bad =
      std::ranges::find_if(layers, [](const Layer& layer) { return !layer.failures.empty(); });
  return bad == layers.end() ? nullptr : &*bad;
}

Evaluation run_in_lockstep(const Graph& graph, const Tensors& inputs, Backend& backend,
                           const std::vector<Mode>& modes, const LockstepOptions& options) {
  const Wiring wiring(graph);
  Memory memory(wiring, inputs);
  std::vector<ModeRunner> runners;
  runners.reserve(modes.size());
  for (const Mode& mode : modes)
    runners.emplace_back(wiring, inputs, backend, mode, options.effort);
  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    const Node& node = graph.nodes[position];
    ReferenceResult truth{memory.read(node.inputs), {}};
    truth.results = naming(graph.source, [&] {
      return run_node(node, truth.inputs, [&](Call call) {
        return truth.of_call = truth.call.emplace(std::move(call)).evaluate();
      });
    });
    memory.advance(position, truth.results);
    ComparisonBase standard{truth.of_call, truth.results[0]};
    for (ModeRunner& runner : runners) {
      ComparisonBase own = runner.step(position, truth, standard);
      if (options.against_first && &runner == runners.data()) standard = std::move(own);
    }
    if (options.on_node) options.on_node(node);
  }
  Evaluation evaluation{memory.read(graph.outputs), {}};
  for (ModeRunner& runner : runners) {
    const bool is_later = options.against_first && !evaluation.passes.empty();
    evaluation.passes.push_back(
        std::move(runner).finish(is_later ? evaluation.passes[0].outputs : evaluation.outputs));
  }
  return evaluation;
}

std::vector<Shared> run_graph(
    const Graph& graph, const Tensors& inputs,
    const std::function<std::vector<double>(const Node&, const Call&)>& kernels) {
  const Wiring wiring(graph);
  Memory memory(wiring, inputs);
  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    const Node& node = graph.nodes[position];
    memory.advance(position, naming(graph.source, [&] {
                     return run_node(node, memory.read(node.inputs),
                                     [&](const Call& call) { return kernels(node, call); });
                   }));
  }
  return memory.read(graph.outputs);
}

}  // namespace kg::model
