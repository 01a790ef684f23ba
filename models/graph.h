// A model, free of its file's format.
#pragma once
#include <map>
#include <set>

#include "models/value.h"

namespace kg::model {

struct Attribute {
  std::vector<double> numbers = {};
  std::string text = {};
  Shared tensor = {};
};

struct Node {
  std::string name, op;                      // The name is unique.
  std::vector<std::string> inputs, outputs;  // Empty for one that is left out.
  std::map<std::string, Attribute> attributes = {};
  Index opset = 0;

  // It stands between DequantizeLinear and a QuantizeLinear with this grid.
  std::optional<QuantParams> output_grid = {};
  bool is_absorbed = false;  // By such a node.
  bool feeds_only_relu = false;
};

// A size, or its name.
struct Extent {
  Index size = -1;
  std::string name = {};
};

struct Port {
  std::string name;
  Type type = Type::f32;
  std::optional<std::vector<Extent>> shape = {};
};

using Tensors = std::map<std::string, Shared>;

struct Graph {
  std::string source;  // For messages.
  std::vector<Port> inputs = {};
  std::vector<std::string> outputs = {};
  Tensors constants = {};
  std::vector<Node> nodes = {};
};

// For each tensor, the positions of the node that makes it and of those that read it.
struct Wiring {
  explicit Wiring(const Graph& whole);

  const Node* maker(const std::string& tensor) const;
  // Null unless just one node reads it, and it is no output of the graph.
  const Node* only_reader(const std::string& tensor) const;

  const Graph& graph;
  std::map<std::string, std::size_t> makers;
  std::map<std::string, std::set<std::size_t>> readers;
};

// Puts each node after those that it reads. Throws InputError for a cycle, or a tensor that
// nothing makes or two nodes do.
void sort_nodes(Graph& graph);
// Makes the results of the node with this name, or this result, the outputs. Throws InputError.
void stop_at(Graph& graph, const std::string& name);
// Drops the nodes and constants that no output needs.
void prune(Graph& graph);

}  // namespace kg::model
