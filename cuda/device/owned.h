// Handles of the CUDA runtime that free themselves.
#pragma once
#include <memory>

#include <kernelgate/cuda.h>

namespace kg::gpu {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

// Host memory that kernels and copies reach directly, at the same address.
inline Owned<void*> pinned_memory(Index bytes) {
  void* memory = nullptr;
  check_cuda(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "cudaHostAlloc");
  return {memory, cudaFreeHost};
}

}  // namespace kg::gpu
