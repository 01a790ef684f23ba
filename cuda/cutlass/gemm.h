// CUTLASS's stock GEMM for Hopper, as its CollectiveBuilder gives it: tensor copies and wgmma.
#pragma once
#include <kernelgate/cuda.h>

namespace kg::gpu {

// c[m,n] = a[m,k] * b[k,n], dense and row-major, with fp32 sums.
struct CutlassProblem {
  int m, n, k;
};

// Tensor copies need rows that are multiples of 16 bytes.
inline constexpr int kCutlassMultiple = 8;
inline constexpr int kCutlassTiles = 2;

// T is Half or BFloat16, and `tile` is below kCutlassTiles.
template <class T>
struct CutlassGemm {
  // CUTLASS's own verdict, which needs no GPU.
  static bool can_run(const CutlassProblem& problem, int tile);
  static Index workspace_bytes(const CutlassProblem& problem, int tile);
  // Throws if the launch is refused.
  static void launch(const CutlassProblem& problem, int tile, const T* a, const T* b, T* c,
                     void* workspace, cudaStream_t stream);
};

}  // namespace kg::gpu
