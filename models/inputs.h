// The values that a graph runs on.
#pragma once
#include <filesystem>

#include "models/graph.h"

namespace kg::model {

using Sizes = std::map<std::string, Index>;

// Each reads NAME=N. Throws InputError, as does everything here.
Sizes parse_sizes(const std::vector<std::string>& texts);

// Each reads NAME=FILE, for a .npy or .pb file. With one input, the name can be left out.
Tensors read_inputs(const Graph& graph, const std::vector<std::string>& texts);

// `given` in the types of the graph's inputs, once their shapes agree with it and with `sizes`.
// With none given, all are seeded.
Tensors complete_inputs(const Graph& graph, const Tensors& given, Sizes sizes, std::uint64_t seed);

}  // namespace kg::model
