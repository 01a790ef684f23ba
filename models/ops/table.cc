#include "models/ops/table.h"

#include <fmt/format.h>

#include "models/naming.h"

namespace kg::model {

void require(bool holds, std::string_view what) {
  if (!holds) throw InputError(std::string(what));
}

const Value& Step::input(std::size_t i) const {
  if (optional(i) == nullptr) throw InputError(fmt::format("its input {} is missing", i));
  return *inputs[i];
}

double Step::scalar(std::size_t i, std::optional<double> otherwise) const {
  if (optional(i) == nullptr && otherwise) return *otherwise;
  if (input(i).size() != 1) throw InputError(fmt::format("its input {} must be one number", i));
  return input(i).values.front();
}

double Step::number(const std::string& name, double otherwise) const {
  if (!has(name)) return otherwise;
  const std::vector<double>& numbers = node.attributes.at(name).numbers;
  if (numbers.size() != 1) throw InputError(name + " must be one number");
  return numbers.front();
}

Index Step::integer(const std::string& name, Index otherwise) const {
  return Value{.values = {number(name, static_cast<double>(otherwise))}}.integers().front();
}

std::string Step::text(const std::string& name, const std::string& otherwise) const {
  return has(name) ? node.attributes.at(name).text : otherwise;
}

Dims Step::integers(const std::string& name, std::size_t position) const {
  if (has(name)) return Value{.values = node.attributes.at(name).numbers}.integers();
  return optional(position) != nullptr ? input(position).integers() : Dims();
}

const OpTable& op_table() {
  static const OpTable table = [] {
    OpTable all;
    for (const auto add : {add_elementwise_ops, add_reductions, add_shape_ops, add_indexing_ops,
                           add_products, add_pools, add_norms, add_quantized_ops, add_resize}) {
      add(all);
    }
    return all;
  }();
  return table;
}

std::vector<Shared> run_node(const Node& node, std::vector<Shared> inputs, const Kernels& kernels) {
  return naming(fmt::format("node '{}' ({})", node.name, node.op), [&] {
    const OnnxOp& op = op_table().at(node.op);
    const Step step(node, std::move(inputs), kernels);
    Results results = op.run(step);
    for (std::size_t i = results.size(); i < node.outputs.size(); ++i) {
      if (step.wants_output(i)) throw Unsupported(fmt::format("its output {} is not supported", i));
    }
    results.resize(node.outputs.size());
    std::vector<Shared> shared;
    for (Value& result : results) {
      if (op.only_moves && result.type == step.input(0).type) {
        result.grid = step.input(0).grid;
        if (result.grid && result.grid->scales.size() > 1) result.grid.reset();
      }
      shared.push_back(std::make_shared<Value>(std::move(result)));
    }
    return shared;
  });
}

}  // namespace kg::model
