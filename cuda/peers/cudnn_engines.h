// Choosing among cuDNN's engines for an operation, and running one.
#pragma once
#include "cuda/peers/cudnn_node.h"

namespace kg::cudnn {

// Only engines that compute as the variants declare are used: no Winograd, FFT, atomics or narrow
// partial sums, and unless `tensor_cores`, nothing that would turn fp32 into TF32.
struct Wanted {
  Node operation;
  bool tensor_cores = true;
};

// Null if an engine takes it, or there is no GPU to ask.
const char* lacks_engine(const Wanted& wanted);

// The engine that autotuning chooses. The result takes the tensors in the order of their numbers.
std::function<void(const std::vector<const void*>&)> prepare_engine(const Wanted& wanted,
                                                                    Context& context);

}  // namespace kg::cudnn
