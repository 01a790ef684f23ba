#pragma once
#include "models/graph.h"

namespace kg::model {

// The live tensors of one run through a graph.
class Memory {
 public:
  // `wiring` must outlive it.
  Memory(const Wiring& wiring, Tensors inputs) : wiring_(&wiring), live_(std::move(inputs)) {}

  // Null for the empty name.
  std::vector<Shared> read(const std::vector<std::string>& names) const {
    std::vector<Shared> values;
    values.reserve(names.size());
    for (const std::string& name : names) {
      values.push_back(name.empty()           ? nullptr
                       : live_.contains(name) ? live_.at(name)
                                              : wiring_->graph.constants.at(name));
    }
    return values;
  }

  // Stores a node's results, and frees what no later node reads.
  void advance(std::size_t position, const std::vector<Shared>& results) {
    const Graph& graph = wiring_->graph;
    const Node& node = graph.nodes[position];
    for (std::size_t i = 0; i < results.size(); ++i) live_[node.outputs[i]] = results[i];
    for (const std::string& name : node.inputs) {
      if (!name.empty() && *wiring_->readers.at(name).rbegin() == position &&
          std::ranges::count(graph.outputs, name) == 0)
        live_.erase(name);
    }
  }

 private:
  const Wiring* wiring_;
  Tensors live_;
};

}  // namespace kg::model
