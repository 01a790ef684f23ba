#include "models/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace kg::model {
namespace {

void require_one_source_each(const Graph& graph) {
  std::set<std::string> known{""};
  for (const Port& input : graph.inputs) known.insert(input.name);
  for (const auto& [name, value] : graph.constants) known.insert(name);
  for (const Node& node : graph.nodes) {
    for (const std::string& output : node.outputs) {
      if (output.empty() || known.insert(output).second) continue;
      throw InputError(fmt::format("{}: node '{}' makes '{}', which exists already", graph.source,
                                   node.name, output));
    }
  }
  for (const Node& node : graph.nodes) {
    for (const std::string& input : node.inputs) {
      if (known.contains(input)) continue;
      throw InputError(fmt::format("{}: node '{}' reads '{}', which nothing provides", graph.source,
                                   node.name, input));
    }
  }
  for (const std::string& output : graph.outputs) {
    if (output.empty() || !known.contains(output))
      throw InputError(fmt::format("{}: nothing provides the output '{}'", graph.source, output));
  }
}

// Walks back among the nodes that still wait until it meets one again.
std::size_t node_on_cycle(const std::vector<std::set<std::size_t>>& awaited) {
  auto node = static_cast<std::size_t>(
      std::ranges::find_if(awaited, [](const auto& some) { return !some.empty(); }) -
      awaited.begin());
  for (std::set<std::size_t> seen; seen.insert(node).second;) node = *awaited[node].begin();
  return node;
}

}  // namespace

Wiring::Wiring(const Graph& whole) : graph(whole) {
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& output : graph.nodes[i].outputs) makers[output] = i;
    for (const std::string& input : graph.nodes[i].inputs) readers[input].insert(i);
  }
  makers.erase("");
  readers.erase("");
}

const Node* Wiring::maker(const std::string& tensor) const {
  return makers.contains(tensor) ? &graph.nodes[makers.at(tensor)] : nullptr;
}

const Node* Wiring::only_reader(const std::string& tensor) const {
  const auto all = readers.find(tensor);
  return all != readers.end() && all->second.size() == 1 &&
                 std::ranges::count(graph.outputs, tensor) == 0
             ? &graph.nodes[*all->second.begin()]
             : nullptr;
}

void sort_nodes(Graph& graph) {
  require_one_source_each(graph);
  Wiring wiring(graph);
  std::vector<std::set<std::size_t>> awaited(graph.nodes.size());
  std::set<std::size_t> ready;
  for (std::size_t i = 0; i < awaited.size(); ++i) {
    for (const std::string& input : graph.nodes[i].inputs) {
      if (wiring.makers.contains(input)) awaited[i].insert(wiring.makers[input]);
    }
    if (awaited[i].empty()) ready.insert(i);
  }
  std::vector<Node> sorted;
  while (!ready.empty()) {
    const std::size_t next = ready.extract(ready.begin()).value();
    for (const std::string& output : sorted.emplace_back(graph.nodes[next]).outputs) {
      for (const std::size_t reader : wiring.readers[output]) {
        if (awaited[reader].erase(next) > 0 && awaited[reader].empty()) ready.insert(reader);
      }
    }
  }
  if (sorted.size() < graph.nodes.size()) {
    throw InputError(fmt::format("{}: node '{}' is on a cycle", graph.source,
                                 graph.nodes[node_on_cycle(awaited)].name));
  }
  graph.nodes = std::move(sorted);
}

void stop_at(Graph& graph, const std::string& name) {
  const auto named = std::ranges::find(graph.nodes, name, &Node::name);
  const Node* last = named != graph.nodes.end() ? &*named : Wiring(graph).maker(name);
  if (last == nullptr)
    throw InputError(
        fmt::format("{}: no node, and no node's result, is called '{}'", graph.source, name));
  graph.outputs = last->outputs;
  std::erase(graph.outputs, "");
}

void prune(Graph& graph) {
  std::set<std::string> needed(graph.outputs.begin(), graph.outputs.end());
  std::vector<Node> kept;
  for (Node& node : graph.nodes | std::views::reverse) {
    if (std::ranges::none_of(node.outputs, [&](auto& name) { return needed.contains(name); }))
      continue;
    needed.insert(node.inputs.begin(), node.inputs.end());
    needed.erase("");
    kept.push_back(std::move(node));
  }
  graph.nodes.assign(std::move_iterator(kept.rbegin()), std::move_iterator(kept.rend()));
  std::erase_if(graph.constants, [&](const auto& entry) { return !needed.contains(entry.first); });
}

}  // namespace kg::model
