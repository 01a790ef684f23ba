#include "kernels.h"
#include "simt.h"

namespace kg::gpu {
namespace {

// The limit frees a kernel that waits for its own stream.
__global__ void wait_for_host(volatile Blocker* blocker) {
  const std::uint64_t start = nanoseconds();
  while (blocker->is_released == 0) {
    if (nanoseconds() - start > 1'000'000'000U) {
      blocker->gave_up = 1;
      return;
    }
  }
}

// A block of 16 x 16 threads makes a square of outputs, 4 x 4 in each thread.
constexpr int kSide = 64, kDepth = 16, kThreads = 256, kEach = 4;

struct Fp64Tiles {
  double a[kSide][kDepth + 1], b[kDepth][kSide];
};

__device__ void stage(const Fp64Product& p, Index top, Index left, Index start, Fp64Tiles& tiles) {
  for (int i = thread_in_block(); i < kSide * kDepth; i += kThreads) {
    const Index row = top + i / kDepth, along_a = start + i % kDepth;
    const Index column = left + i % kSide, along_b = start + i / kSide;
    tiles.a[i / kDepth][i % kDepth] = row < p.m && along_a < p.k ? p.a[row * p.k + along_a] : 0;
    tiles.b[i / kSide][i % kSide] = column < p.n && along_b < p.k ? p.b[along_b * p.n + column] : 0;
  }
}

__global__ void fp64_product(Fp64Product p) {
  auto& tiles = *static_cast<Fp64Tiles*>(shared_memory());
  const Index across = (p.n + kSide - 1) / kSide;
  const Index top = blockIdx.x / across * kSide, left = blockIdx.x % across * kSide;
  const int y = thread_in_block() / 16, x = thread_in_block() % 16;
  double sums[kEach * kEach] = {};
  for (Index start = 0; start < p.k; start += kDepth) {
    stage(p, top, left, start, tiles);
    __syncthreads();
    for (int k = 0; k < kDepth; ++k) {
#pragma unroll
      for (int i = 0; i < kEach * kEach; ++i)
        sums[i] += tiles.a[y + i / kEach * 16][k] * tiles.b[k][x + i % kEach * 16];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kEach * kEach; ++i) {
    const Index row = top + (y + i / kEach * 16), column = left + (x + i % kEach * 16);
    if (row < p.m && column < p.n) p.c[row * p.n + column] = sums[i];
  }
}

}  // namespace

void block_stream(volatile Blocker* blocker, cudaStream_t stream) {
  launch(wait_for_host, 1, 1, 0, stream, blocker);
}

void multiply(const Fp64Product& product, cudaStream_t stream) {
  launch(fp64_product, divide_up(product.m, kSide) * divide_up(product.n, kSide), kThreads,
         sizeof(Fp64Tiles), stream, product);
}

}  // namespace kg::gpu
