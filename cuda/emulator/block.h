// Runs a grid on the CPU, with a fiber for each thread of a block. Each warp goes as far as it can
// before the next starts, so a missing barrier always shows, and shared memory starts as NaN.
#pragma once
#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <functional>

#include <kernelgate/format.h>

inline uint3 threadIdx, blockIdx, blockDim;

namespace kg::emulator {

inline constexpr int kWarp = 32, kMostThreads = 1024;
// The least of the GPUs from sm_80 on.
inline constexpr int kMostSharedBytes = 99 * 1024;

struct Grid {
  Index blocks;
  int threads, shared_bytes;
};

// The first fault ends the grid.
cudaError_t run_grid(const Grid& grid, const std::function<void()>& thread);

// The rest is for a running thread.
void* shared_memory();
void block_barrier();
[[noreturn]] void fault(cudaError_t error);

// Once every lane of the warp has arrived, calls `operation` on the arguments of all.
using Lanes = std::array<void*, kWarp>;
void warp_operation(void (*operation)(const Lanes&), void* argument);

inline void require_aligned(const void* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % 16 != 0) fault(cudaErrorMisalignedAddress);
}

}  // namespace kg::emulator
