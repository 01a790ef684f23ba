// What our kernels need beyond plain CUDA C++: launches and PTX. Compiled as ordinary C++, the same
// kernels get these from the emulator.
#pragma once
#include <cstdint>

#include <kernelgate/cuda.h>

#ifndef __CUDACC__
#include "cuda/emulator/simt.h"
#else

namespace kg::gpu {

// Throws if the launch is refused.
template <class Parameters>
void launch(void (*kernel)(Parameters), Index blocks, int threads, int shared_bytes,
            cudaStream_t stream, Parameters parameters) {
  const void* function = reinterpret_cast<const void*>(kernel);
  if (blocks > 0x7fff'ffff) check_cuda(cudaErrorInvalidConfiguration, "a launch");
  if (shared_bytes > 48 * 1024) {
    check_cuda(
        cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        "raising a kernel's shared memory");
  }
  void* arguments[] = {static_cast<void*>(&parameters)};
  check_cuda(cudaLaunchKernel(function, dim3(static_cast<unsigned>(blocks)), dim3(threads),
                              arguments, shared_bytes, stream),
             "a launch");
}

__device__ __forceinline__ void* shared_memory() {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers)
  extern __shared__ __align__(128) unsigned char block_memory[];
  return block_memory;
}

// At addresses that are multiples of 16.
__device__ __forceinline__ uint4 load16(const void* from) {
  return *static_cast<const uint4*>(from);
}
__device__ __forceinline__ void store16(void* to, uint4 value) { *static_cast<uint4*>(to) = value; }

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// NOLINTBEGIN(bugprone-branch-clone): it does not read the assembly.

// Starts to copy 16 bytes into shared memory or, unless `wanted`, to write zeros there.
template <bool kThroughL1>
__device__ __forceinline__ void copy_async(void* to, const void* from, bool wanted) {
  if constexpr (kThroughL1) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(wanted ? 16 : 0)
                 : "memory");
  } else {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(wanted ? 16 : 0)
                 : "memory");
  }
}
__device__ __forceinline__ void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}
// For this thread's copies, apart from the last `kPending` groups.
template <int kPending>
__device__ __forceinline__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

// Four 8 x 8 matrices of 16-bit elements. Lane l points at row l % 8 of matrix l / 8.
template <bool kTransposed>
__device__ __forceinline__ void load_matrices(unsigned (&to)[4], const void* row) {
  if constexpr (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(row))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(row))
                 : "memory");
  }
}

// c[16, 8] += a[16, 16] * b[16, 8] on a tensor core, with the fragments of mma.m16n8k16.
template <class T>
__device__ __forceinline__ void mma(float (&c)[4], const unsigned (&a)[4], unsigned b0,
                                    unsigned b1) {
  if constexpr (std::is_same_v<T, Half>) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
  } else {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
  }
}

// NOLINTEND(bugprone-branch-clone)

__device__ __forceinline__ std::uint64_t nanoseconds() {
  std::uint64_t now = 0;  // NOLINT(misc-const-correctness)
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

}  // namespace kg::gpu

#endif

namespace kg::gpu {

inline constexpr unsigned kWholeWarp = 0xffff'ffffU;

__device__ __forceinline__ int thread_in_block() { return static_cast<int>(threadIdx.x); }
__device__ __forceinline__ Index thread_in_grid() {
  return Index{blockIdx.x} * blockDim.x + threadIdx.x;
}

// Device code cannot call the standard library's.
template <class T>
__host__ __device__ constexpr T least(T a, T b) {
  return b < a ? b : a;
}
template <class T>
__host__ __device__ constexpr T greatest(T a, T b) {
  return a < b ? b : a;
}

}  // namespace kg::gpu
