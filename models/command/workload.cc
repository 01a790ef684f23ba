#include "models/command/workload.h"

#include <fmt/format.h>

#include "models/inputs.h"
#include "models/lockstep.h"
#include "models/onnx_file.h"
#include "models/rewrite.h"

namespace kg::model {
namespace {

// Shapes alone are wanted, so no kernel is computed.
void add_layers(const std::filesystem::path& file, const std::vector<std::string>& dims,
                std::vector<ModelLayer>& layers) {
  const Sizes sizes = parse_sizes(dims);
  std::string dims_text;
  for (const auto& [name, size] : sizes) dims_text += fmt::format(",{}={}", name, size);
  const Graph graph = rewritten(read_model(file));
  const std::size_t before = layers.size();
  run_graph(graph, complete_inputs(graph, {}, sizes, 0), [&](const Node& node, const Call& call) {
    std::string name =
        node.name.substr(node.name.size() - std::min<std::size_t>(node.name.size(), 100));
    std::ranges::replace_if(name, [](char c) { return c < '#' || c > '~' || c == '*'; }, '_');
    if (!node.is_absorbed) {
      layers.push_back({file, dims_text, call.op->name,
                        fmt::format("{}_n\"{}\"", call.problem->text(), name),
                        fmt::format("{}: node '{}'", file.string(), node.name)});
    }
    return std::vector<double>(call.problem->signature({}).output.size());
  });
  if (layers.size() == before)
    throw InputError(file.string() + ": none of its nodes is one of our ops");
}

}  // namespace

void expand_model_workloads(Selection& selection, const std::vector<std::string>& dims) {
  for (const std::string& workload : selection.workloads) {
    if (is_model_file(workload)) add_layers(workload, dims, selection.layers);
  }
  if (std::erase_if(selection.workloads, is_model_file) == 0 && !dims.empty())
    throw InputError("--dim is for a model: give --workload FILE.onnx");
}

}  // namespace kg::model
