// Ops that treat each channel alone, and so have no use for tensor cores.
#pragma once
#include <kernelgate/ops/pool.h>

#include "cuda/own/launcher.h"

namespace kg::gpu {

// A conv or deconv with one input and one output channel in each group.
template <class T>
Launcher<T> prepare_depthwise(const ConvShape& shape, const std::vector<std::uint16_t>& weights,
                              const T* bias, Context& context);

template <class T>
Launcher<T> prepare_pool(const PoolShape& shape, Context& context);

}  // namespace kg::gpu
