#pragma once
#include "models/graph.h"

namespace kg::model {

// Readies a sorted graph as a runtime would: folds constants, recognises the layer norms and GELUs
// that exporters spell out, and marks what stands between quantization nodes. Throws InputError.
Graph rewritten(Graph graph);

}  // namespace kg::model
