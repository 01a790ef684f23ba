// fp16 matmul on tensor cores with fp32 sums. A block of four warps makes a 64 x 64 tile of C from
// operands staged through shared memory, where tails become zeros and transposes vanish.
#include <cuda_fp16.h>
#include <mma.h>

#include "cuda/wmma_matmul.h"

namespace kg {
namespace {

namespace wmma = nvcuda::wmma;

constexpr int kTile = WmmaMatMul::kTile;
constexpr int kDepth = 32;
constexpr int kFragment = 16;
constexpr int kThreads = 128;
// Rows are padded so that the eight rows of a fragment load fall in different banks.
constexpr int kPad = 8;

template <int kRows, int kColumns>
__device__ void stage(const __half* matrix, const MatrixSteps& steps, Index first_row,
                      Index first_column, __half (&tile)[kRows][kColumns + kPad]) {
  // Neighbouring threads read neighbouring addresses, whichever way the matrix lies.
  const bool row_major = steps.column_step == 1;
  for (int i = static_cast<int>(threadIdx.x); i < kRows * kColumns; i += kThreads) {
    const int r = row_major ? i / kColumns : i % kRows;
    const int c = row_major ? i % kColumns : i / kRows;
    const Index row = first_row + r;
    const Index column = first_column + c;
    const bool inside = row < steps.rows && column < steps.columns;
    tile[r][c] =
        inside ? matrix[row * steps.row_step + column * steps.column_step] : __float2half(0);
  }
}

__device__ void finish(const WmmaMatMul& p, Index batch, Index first_row, Index first_column,
                       const float (&sums)[kTile][kTile + kPad]) {
  const auto* bias = reinterpret_cast<const __half*>(p.bias);
  auto* c = reinterpret_cast<__half*>(p.c) + batch * p.a_steps.rows * p.ldc;
  for (int i = static_cast<int>(threadIdx.x); i < kTile * kTile; i += kThreads) {
    const Index row = first_row + i / kTile;
    const Index column = first_column + i % kTile;
    if (row >= p.a_steps.rows || column >= p.b_steps.columns) continue;
    const float y = sums[i / kTile][i % kTile] + (bias != nullptr ? __half2float(bias[column]) : 0);
    // By comparison, so that NaN passes through.
    c[row * p.ldc + column] = __float2half_rn(y < p.lowest    ? p.lowest
                                              : y > p.highest ? p.highest
                                                              : y);
  }
}

__global__ void __launch_bounds__(kThreads) matmul_kernel(const WmmaMatMul p) {
  __shared__ __align__(32) __half a_tile[kTile][kDepth + kPad];
  __shared__ __align__(32) __half b_tile[kDepth][kTile + kPad];
  __shared__ __align__(32) float c_tile[kTile][kTile + kPad];

  const Index tile = blockIdx.x;
  const Index batch = tile / (p.row_tiles * p.column_tiles);
  const Index first_row = tile / p.column_tiles % p.row_tiles * kTile;
  const Index first_column = tile % p.column_tiles * kTile;
  const auto* a = reinterpret_cast<const __half*>(p.a) + p.starts[2 * batch];
  const auto* b = reinterpret_cast<const __half*>(p.b) + p.starts[2 * batch + 1];
  // Each warp owns a quarter of the tile, as 2 x 2 fragments.
  const int warp_row = static_cast<int>(threadIdx.x) / 64 * 2 * kFragment;
  const int warp_column = static_cast<int>(threadIdx.x) / 32 % 2 * 2 * kFragment;

  wmma::fragment<wmma::accumulator, kFragment, kFragment, kFragment, float> sums[4];
  for (auto& sum : sums) wmma::fill_fragment(sum, 0.0F);
  for (Index depth = 0; depth < p.a_steps.columns; depth += kDepth) {
    stage<kTile, kDepth>(a, p.a_steps, first_row, depth, a_tile);
    stage<kDepth, kTile>(b, p.b_steps, depth, first_column, b_tile);
    __syncthreads();
    for (int k = 0; k < kDepth; k += kFragment) {
      wmma::fragment<wmma::matrix_a, kFragment, kFragment, kFragment, __half, wmma::row_major>
          left[2];
      wmma::fragment<wmma::matrix_b, kFragment, kFragment, kFragment, __half, wmma::row_major>
          right[2];
      for (int i = 0; i < 2; ++i) {
        wmma::load_matrix_sync(left[i], &a_tile[warp_row + i * kFragment][k], kDepth + kPad);
        wmma::load_matrix_sync(right[i], &b_tile[k][warp_column + i * kFragment], kTile + kPad);
      }
      for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i], left[i / 2], right[i % 2], sums[i]);
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) {
    wmma::store_matrix_sync(&c_tile[warp_row + i / 2 * kFragment][warp_column + i % 2 * kFragment],
                            sums[i], kTile + kPad, wmma::mem_row_major);
  }
  __syncthreads();
  finish(p, batch, first_row, first_column, c_tile);
}

}  // namespace

void launch(const WmmaMatMul& matmul, cudaStream_t stream) {
  matmul_kernel<<<static_cast<unsigned>(matmul.tiles), kThreads, 0, stream>>>(matmul);
}

}  // namespace kg
