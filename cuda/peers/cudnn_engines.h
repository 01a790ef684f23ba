// Choosing among cuDNN's engines for an operation, and running one.
#pragma once
#include "cuda/peers/cudnn_offers.h"

namespace kg::cudnn {

// Null if an engine takes it, or there is no GPU to ask.
const char* lacks_engine(const Wanted& wanted);

// The engine that autotuning chooses. The result takes the tensors in the order of their numbers.
std::function<void(const std::vector<const void*>&)> prepare_engine(const Wanted& wanted,
                                                                    Context& context);

}  // namespace kg::cudnn
