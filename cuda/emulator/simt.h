// The emulator's side of cuda/device/simt.h, which has the contracts, and the parts of CUDA C++
// that an ordinary compiler lacks.
#pragma once
#include <cmath>
#include <cstring>
#include <functional>

#include <kernelgate/cuda.h>

#include "cuda/emulator/block.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): CUDA's own names.
#undef __launch_bounds__
#define __launch_bounds__(...)

inline void __syncthreads() { kg::emulator::block_barrier(); }
inline void __syncwarp() {
  kg::emulator::warp_operation([](const kg::emulator::Lanes&) {}, nullptr);
}
inline void __threadfence() {}
template <class T>
T __ldcg(const T* address) {
  return *address;
}
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
float __shfl_xor_sync(unsigned mask, float value, int distance);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

inline unsigned atomicInc(unsigned* address, unsigned limit) {
  const unsigned old = *address;
  *address = old >= limit ? 0 : old + 1;
  return old;
}

namespace kg::emulator {

// Names a lock file, and puts the GPU in exclusive-process mode.
inline constexpr const char* kExclusiveVariable = "KERNELGATE_EMULATOR_EXCLUSIVE";

// For calls that no graph can hold: an error, which ends any capture, or else success.
cudaError_t refuse_during_capture();
void enqueue_kernel(cudaStream_t stream, Grid grid, std::function<void()> thread);
void copy_async(void* to, const void* from, bool wanted);
void await_copies(int pending);
void load_matrices(unsigned (&to)[4], const void* row, bool transposed);
void mma(Format format, float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1);

}  // namespace kg::emulator

namespace kg::gpu {

template <class Parameters>
void launch(void (*kernel)(Parameters), Index blocks, int threads, int shared_bytes,
            cudaStream_t stream, Parameters parameters) {
  emulator::enqueue_kernel(stream, {blocks, threads, shared_bytes},
                           [kernel, parameters] { kernel(parameters); });
  check_cuda(cudaGetLastError(), "a launch");
}

using emulator::shared_memory;

inline uint4 load16(const void* from) {
  emulator::require_aligned(from);
  uint4 value;
  std::memcpy(&value, from, sizeof value);
  return value;
}
inline void store16(void* to, uint4 value) {
  emulator::require_aligned(to);
  std::memcpy(to, &value, sizeof value);
}

template <bool>
void copy_async(void* to, const void* from, bool wanted) {
  emulator::copy_async(to, from, wanted);
}
void commit_copies();
template <int kPending>
void await_copies() {
  emulator::await_copies(kPending);
}

template <bool kTransposed>
void load_matrices(unsigned (&to)[4], const void* row) {
  emulator::load_matrices(to, row, kTransposed);
}
template <class T>
void mma(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  emulator::mma(format_of<T>(), c, a, b0, b1);
}

std::uint64_t nanoseconds();

}  // namespace kg::gpu
