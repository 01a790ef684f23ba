#include "models/rewrite.h"

#include <cmath>
#include <numbers>

#include "models/naming.h"
#include "models/ops/table.h"

namespace kg::model {
namespace {

void fold_constants(Graph& graph) {
  const Kernels reference = [](const Call& call) { return call.evaluate(); };
  std::vector<Node> rest;
  for (Node& node : graph.nodes) {
    std::vector<Shared> inputs;
    for (const std::string& name : node.inputs) {
      if (name.empty()) inputs.emplace_back();
      if (!name.empty() && graph.constants.contains(name)) inputs.push_back(graph.constants[name]);
    }
    if (inputs.size() < node.inputs.size()) {
      rest.push_back(std::move(node));
      continue;
    }
    const auto results = naming(graph.source, [&] { return run_node(node, inputs, reference); });
    for (std::size_t i = 0; i < results.size(); ++i) graph.constants[node.outputs[i]] = results[i];
  }
  graph.nodes = std::move(rest);
}

// Looks back from a pattern's last node. What is then unused gets pruned.
class Matcher {
 public:
  explicit Matcher(const Graph& graph) : graph_(graph), wiring_(graph) {}

  // Add(Mul(Div(d, Sqrt(Add(mean(Pow(d, 2)), epsilon))), gamma), beta), where d = Sub(x, mean(x))
  std::optional<Node> layer_norm(const Node& last) const {
    const auto [scaled, beta] = with_constant(&last, "Add");
    const auto [normal, gamma] = with_constant(wiring_.maker(scaled), "Mul");
    const auto [centred, root] = inputs(normal, "Div");
    const auto [variance, epsilon] =
        with_constant(wiring_.maker(inputs(root, "Sqrt").first), "Add");
    const auto [base, power] = inputs(averaged(variance), "Pow");
    const auto [x, mean] = inputs(centred, "Sub");
    if (x.empty() || base != centred || averaged(mean) != x || scalar(power) != 2 ||
        std::clamp<double>(scalar(epsilon), 1e-12F, 1) != scalar(epsilon)) {
      return {};
    }
    return Node{last.name,
                "LayerNormalization",
                {x, gamma, beta},
                last.outputs,
                {{"epsilon", {{scalar(epsilon)}}}}};
  }

  // x * (1 + Erf(x / sqrt 2)) * 0.5, with the three factors in any order.
  std::optional<Node> gelu(const Node& last) const {
    for (std::size_t inner = 0; inner < 2 && last.op == "Mul"; ++inner) {
      const auto [a, b] = inputs(last.inputs[inner], "Mul");
      std::array factors{a, b, last.inputs[1 - inner]};
      std::ranges::sort(factors);
      do {  // NOLINT(cppcoreguidelines-avoid-do-while)
        const auto [erf, one] = with_constant(wiring_.maker(factors[1]), "Add");
        const auto [x, root] = inputs(inputs(erf, "Erf").first, "Div");
        if (x == factors[0] && scalar(one) == 1 && scalar(factors[2]) == 0.5 &&
            round_to(f32, scalar(root)) == std::numbers::sqrt2_v<float>) {
          return Node{last.name, "Gelu", {x}, last.outputs};
        }
      } while (std::ranges::next_permutation(factors).found);
    }
    return {};
  }

 private:
  using Pair = std::pair<std::string, std::string>;

  // NaN unless it is a constant of no axes.
  double scalar(const std::string& name) const {
    const auto constant = graph_.constants.find(name);
    return constant != graph_.constants.end() && constant->second->dims.size() <= 1 &&
                   constant->second->size() == 1
               ? constant->second->values.front()
               : std::nan("");
  }
  // Empty unless such an op makes the tensor.
  Pair inputs(const std::string& tensor, std::string_view op) const {
    const Node* node = wiring_.maker(tensor);
    return node != nullptr && node->op == op && node->opset >= 7
               ? Pair(node->inputs.front(), node->inputs.back())
               : Pair();
  }
  Pair with_constant(const Node* node, std::string_view op) const {
    for (std::size_t i = 0; i < 2 && node != nullptr && node->op == op; ++i) {
      if (graph_.constants.contains(node->inputs[i])) return {node->inputs[1 - i], node->inputs[i]};
    }
    return {};
  }
  // The tensor of whose last axis this is the mean.
  std::string averaged(const std::string& tensor) const {
    const Node* node = wiring_.maker(tensor);
    if (node == nullptr || node->op != "ReduceMean") return "";
    const auto is = [&](const char* name, double value) {
      return node->attributes.contains(name) &&
             node->attributes.at(name).numbers == std::vector{value};
    };
    return (is("axes", -1) || scalar(node->inputs.back()) == -1) && !is("keepdims", 0)
               ? node->inputs.front()
               : "";
  }

  const Graph& graph_;
  Wiring wiring_;
};

void fuse(Graph& graph) {
  const Matcher matcher(graph);
  for (Node& node : graph.nodes) {
    if (auto norm = matcher.layer_norm(node)) node = *norm;
    if (auto gelu = matcher.gelu(node)) node = *gelu;
  }
}

std::optional<QuantParams> grid_of_quantizer(const Graph& graph, const Node* node) {
  if (node == nullptr || node->op != "QuantizeLinear") return {};
  std::vector<Shared> inputs{std::make_shared<Value>(Value{.dims = {0}})};
  for (const std::string& name : std::span(node->inputs).subspan(1)) {
    if (name.empty()) continue;
    if (!graph.constants.contains(name) || graph.constants.at(name)->size() != 1) return {};
    inputs.push_back(graph.constants.at(name));
  }
  const auto grid = naming(graph.source, [&] { return run_node(*node, inputs, {}); }).front()->grid;
  return grid && is_byte(grid->type) ? grid : std::nullopt;
}

void mark_integer_nodes(Graph& graph) {
  const std::set<std::string> capable{"Conv",    "ConvTranspose", "MatMul",
                                      "Gemm",    "Add",           "Mul",
                                      "MaxPool", "AveragePool",   "GlobalAveragePool"};
  const Wiring wiring(graph);
  const auto is_dequantized = [&](const std::string& name) {
    const Node* maker = wiring.maker(name);
    return maker != nullptr ? maker->op == "DequantizeLinear"
                            : graph.constants.contains(name) && graph.constants.at(name)->grid;
  };
  const auto absorb = [&](const Node* node) {
    graph.nodes[node - graph.nodes.data()].is_absorbed = true;
  };
  for (Node& node : graph.nodes) {
    const Node* next = wiring.only_reader(node.outputs.front());
    node.feeds_only_relu = next != nullptr && next->op == "Relu";
    if (next == nullptr || !capable.contains(node.op) || !is_dequantized(node.inputs[0]) ||
        (node.inputs.size() > 1 && !is_dequantized(node.inputs[1]))) {
      continue;
    }
    const Node* quantizer = node.feeds_only_relu ? wiring.only_reader(next->outputs.front()) : next;
    node.output_grid = grid_of_quantizer(graph, quantizer);
    if (!node.output_grid) continue;
    absorb(next);
    absorb(quantizer);
  }
  for (const auto& [tensor, readers] : wiring.readers) {
    const Node* maker = wiring.maker(tensor);
    if (maker != nullptr && maker->op == "DequantizeLinear" &&
        std::ranges::count(graph.outputs, tensor) == 0 &&
        std::ranges::all_of(
            readers, [&](std::size_t i) { return graph.nodes[i].output_grid.has_value(); })) {
      absorb(maker);
    }
  }
}

}  // namespace

Graph rewritten(Graph graph) {
  prune(graph);
  fold_constants(graph);
  graph.constants.erase("");
  fuse(graph);
  prune(graph);
  mark_integer_nodes(graph);
  return graph;
}

}  // namespace kg::model
