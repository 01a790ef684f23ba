#include <cuda_fp16.h>

#include "matmul.h"

namespace {

constexpr unsigned kThreads = 256;

// A thread for each output.
__global__ void matmul(const __half* a, const __half* b, __half* c, std::int64_t m, std::int64_t n,
                       std::int64_t k) {
  const std::int64_t i = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= m * n) return;
  float sum = 0;
  for (std::int64_t p = 0; p < k; ++p) {
    sum += __half2float(a[i / n * k + p]) * __half2float(b[p * n + i % n]);
  }
  c[i] = __float2half(sum);
}

}  // namespace

void launch_matmul_f16(const void* a, const void* b, void* c, std::int64_t m, std::int64_t n,
                       std::int64_t k, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>((m * n + kThreads - 1) / kThreads);
  matmul<<<blocks, kThreads, 0, stream>>>(static_cast<const __half*>(a),
                                          static_cast<const __half*>(b), static_cast<__half*>(c), m,
                                          n, k);
}
