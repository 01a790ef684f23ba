// The arguments and launcher of wmma_matmul.cu.
#pragma once
#include <cuda_runtime_api.h>

#include "kernels/ops/matmul.h"

namespace kg {

// Element (row, column) of a logical matrix is at row * row_step + column * column_step.
struct MatrixSteps {
  Index rows, columns, row_step, column_step;
};

struct WmmaMatMul {
  static constexpr int kTile = 64;  // Rows and columns of C for one thread block.

  explicit WmmaMatMul(const MatMulShape& s)
      : a_steps{s.m, s.k, s.transpose_a ? 1 : s.lda, s.transpose_a ? s.lda : 1},
        b_steps{s.k, s.n, s.transpose_b ? 1 : s.ldb, s.transpose_b ? s.ldb : 1},
        ldc(s.ldc),
        row_tiles((s.m + kTile - 1) / kTile),
        column_tiles((s.n + kTile - 1) / kTile),
        tiles(s.batches() * row_tiles * column_tiles),
        lowest(s.epilogue.lowest),
        highest(s.epilogue.highest) {}

  MatrixSteps a_steps, b_steps;
  Index ldc, row_tiles, column_tiles, tiles;
  float lowest, highest;

  // On the device. `starts` holds where the matrices of A and B start, a pair for each batch.
  const Index* starts = nullptr;
  const Half *a = nullptr, *b = nullptr, *bias = nullptr;
  Half* c = nullptr;
};

void launch(const WmmaMatMul& matmul, cudaStream_t stream);

}  // namespace kg
