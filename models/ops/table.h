// ONNX's ops. Each computes in fp64, and hands what is one of our own ops to a Kernels.
#pragma once
#include "models/call.h"
#include "models/graph.h"

namespace kg::model {

// A node with its inputs. Accessors throw InputError.
class Step {
 public:
  Step(const Node& own, std::vector<Shared> all, const Kernels& runner)
      : node(own), inputs(std::move(all)), kernels(runner) {}

  // Null if it is left out.
  const Value* optional(std::size_t i) const {
    return i < inputs.size() ? inputs[i].get() : nullptr;
  }
  const Value& input(std::size_t i) const;
  // An input of one element.
  double scalar(std::size_t i, std::optional<double> otherwise = {}) const;

  bool has(const std::string& name) const { return node.attributes.contains(name); }
  double number(const std::string& name, double otherwise) const;
  Index integer(const std::string& name, Index otherwise) const;
  std::string text(const std::string& name, const std::string& otherwise) const;
  // The attribute or, as later opsets have it, the input at `position`. Empty if neither.
  Dims integers(const std::string& name, std::size_t position = SIZE_MAX) const;
  bool wants_output(std::size_t i) const {
    return i < node.outputs.size() && !node.outputs[i].empty();
  }

  const Node& node;
  std::vector<Shared> inputs;
  const Kernels& kernels;
};

using Results = std::vector<Value>;

// Without the copy that a braced list makes.
inline Results just(Value value) {
  Results results;
  results.push_back(std::move(value));
  return results;
}

// Throws InputError unless `holds`.
void require(bool holds, std::string_view what);

struct OnnxOp {
  std::function<Results(const Step&)> run;
  bool only_moves = false;  // It keeps the format and the grid of its first input.
};

using OpTable = std::map<std::string, OnnxOp>;
const OpTable& op_table();

// A result for each of the node's outputs. Errors name the node.
std::vector<Shared> run_node(const Node& node, std::vector<Shared> inputs, const Kernels& kernels);

void add_elementwise_ops(OpTable& table);
void add_reductions(OpTable& table);
void add_shape_ops(OpTable& table);
void add_indexing_ops(OpTable& table);
void add_products(OpTable& table);
void add_pools(OpTable& table);
void add_norms(OpTable& table);
void add_quantized_ops(OpTable& table);
void add_resize(OpTable& table);

}  // namespace kg::model
