// GPU memory between two unmapped ranges, so that a stray access faults. cudaMalloc packs buffers
// together, where one would only damage another.
#pragma once
#include <memory>

#include <kernelgate/format.h>

namespace kg::gpu {

// Both need a current context.
Index mapping_granularity();
// `bytes` is a multiple of that.
std::shared_ptr<std::byte> map_guarded(Index bytes);

}  // namespace kg::gpu
