// A stencil's product on tensor cores. Chunks are gathered straight into shared memory, several
// steps ahead of the multiplications, so no convolution is ever unfolded in global memory.
#include "cuda/own/gemm.h"
#include "cuda/own/pieces.h"
#include "cuda/own/tiling.h"
#include "cuda/staging.h"

namespace kg::gpu {
namespace {

constexpr int kThreads = 128;
constexpr int kRowsPerPass = kThreads / kStepChunks;
constexpr int kOutside = -(1 << 30);

struct Gemm {
  CellGrid grid;
  Tiling tiling;
  const Panel* panels;
  const Chunk* chunks;
  const Column* columns;
  const uint4 *input, *weights;
  const void* bias;
  void* output;
  float lowest, highest;
  bool columns_in_runs, has_unread;
  float4* partial_sums;
  unsigned* arrivals;  // For each tile; zero between launches.
};

// The image is -1 past the last row.
struct alignas(16) Cell {
  int image, z, y, x;
};

__device__ __forceinline__ Cell cell_at(const CellGrid& g, int row) {
  if (row >= g.rows) return {-1, 0, 0, 0};
  const int line = row / g.x.cells, plane = line / g.y.cells;
  return {plane / g.z.cells, plane % g.z.cells, line % g.y.cells, row % g.x.cells};
}

// The input pixel from which a cell's chunks count.
__device__ __forceinline__ Chunk origin_of(const CellGrid& g, const Panel& panel, Cell cell) {
  if (cell.image < 0) return {0, kOutside, 0, 0};
  const int z = cell.z * g.z.in_step, y = cell.y * g.y.in_step, x = cell.x * g.x.in_step;
  const unsigned pixel =
      ((static_cast<unsigned>(cell.image) * g.z.in + z) * g.y.in + y) * g.x.in + x;
  return {panel.input + pixel * g.pixel_chunks, z, y, x};
}

__device__ __forceinline__ bool is_below(int value, int end) {
  return static_cast<unsigned>(value) < static_cast<unsigned>(end);
}

__device__ __forceinline__ bool is_inside(const CellGrid& g, Chunk origin, Chunk chunk) {
  return is_below(origin.z + chunk.z, g.z.in) && is_below(origin.y + chunk.y, g.y.in) &&
         is_below(origin.x + chunk.x, g.x.in);
}

// NaN or Inf times an unread weight is NaN, so a sum that came out as NaN is done again without.
template <class T>
__device__ __forceinline__ float careful_sum(const Gemm& p, const Panel& panel, Cell cell,
                                             int column) {
  const Chunk origin = origin_of(p.grid, panel, cell);
  const auto* weights =
      reinterpret_cast<const T*>(p.weights + panel.weights + Index{column} * panel.chunks);
  float sum = 0;
#pragma unroll 1
  for (Index i = 0; i < Index{panel.chunks} * kPiece; ++i) {
    const Chunk chunk = p.chunks[panel.first_chunk + i / kPiece];
    if (weights[i].bits == kUnread) continue;
    const unsigned bits =
        is_inside(p.grid, origin, chunk)
            ? reinterpret_cast<const T*>(p.input + (origin.offset + chunk.offset))[i % kPiece].bits
            : 0;
    sum += widen<T>(bits) * widen<T>(weights[i].bits);
  }
  return sum;
}

template <class T, int kRows, int kColumns, int kWarpsDown, int kStages>
class GemmBlock {
  static constexpr int kWarpRows = kRows / kWarpsDown, kWarpColumns = kColumns * kWarpsDown / 4;
  static constexpr int kDown = kWarpRows / 16, kAcross = kWarpColumns / 8;
  static constexpr int kPitch = kColumns + 8;

 public:
  struct Stage {
    uint4 inputs[kRows * kStepChunks], weights[kColumns * kStepChunks];
  };
  struct Shared {
    union {
      Stage stages[kStages];
      float sums[kRows * kPitch];
    };
    Cell cells[kRows];
    bool is_last;
  };

  // Neighbouring blocks share their rows, which are the larger operand more often than not.
  __device__ __forceinline__ explicit GemmBlock(const Gemm& p)
      : p_(p),
        tile_(blockIdx.x / p.tiling.splits),
        split_(static_cast<int>(blockIdx.x % p.tiling.splits)),
        panel_(p.panels[tile_ / p.tiling.across / p.tiling.down]),
        left_(static_cast<int>(tile_ % p.tiling.across) * kColumns) {}

  __device__ __forceinline__ void run() {
    if (left_ >= panel_.columns) return;
    const int top = static_cast<int>(tile_ / p_.tiling.across % p_.tiling.down) * kRows;
    if (thread_ < kRows) shared_.cells[thread_] = cell_at(p_.grid, top + thread_);
    __syncthreads();
    accumulate();
    if (p_.tiling.splits > 1 && !join_splits()) return;
    share_sums();
    if (p_.has_unread) mend_sums();
    p_.columns_in_runs ? write<kPiece>() : write<1>();
  }

 private:
  __device__ __forceinline__ Chunk chunk_of(int step) const {
    const int chunk = step * kStepChunks + thread_ % kStepChunks;
    return chunk < panel_.chunks ? p_.chunks[panel_.first_chunk + chunk] : Chunk{0, 0, kOutside, 0};
  }

  __device__ __forceinline__ void fetch(const Chunk (&origins)[kRows / kRowsPerPass], Chunk chunk,
                                        int step, Stage& stage) const {
    const int row = thread_ / kStepChunks, piece = thread_ % kStepChunks;
    const int slot = swizzled<kStepChunks>(row, piece), depth = step * kStepChunks + piece;
#pragma unroll
    for (int i = 0; i < kRows / kRowsPerPass; ++i) {
      const bool wanted = is_inside(p_.grid, origins[i], chunk);
      copy_async<true>(&stage.inputs[slot + i * kThreads],
                       p_.input + (wanted ? origins[i].offset + chunk.offset : 0), wanted);
    }
#pragma unroll
    for (int i = 0; i < kColumns / kRowsPerPass; ++i) {
      const int column = left_ + row + i * kRowsPerPass;
      const bool wanted = column < panel_.columns && depth < panel_.chunks;
      copy_async<false>(
          &stage.weights[slot + i * kThreads],
          p_.weights + (wanted ? panel_.weights + Index{column} * panel_.chunks + depth : 0),
          wanted);
    }
  }

  __device__ __forceinline__ void multiply(const Stage& stage) {
#pragma unroll
    for (int piece = 0; piece < kStepChunks; piece += 2) {
      unsigned a[kDown][4];
#pragma unroll
      for (int i = 0; i < kDown; ++i) {
        load_matrices<false>(a[i], &stage.inputs[swizzled<kStepChunks>(
                                       warp_top_ + i * 16 + lane_ % 16, piece + lane_ / 16)]);
      }
#pragma unroll
      for (int j = 0; j < kAcross; j += 2) {
        unsigned b[4];
        load_matrices<false>(
            b, &stage.weights[swizzled<kStepChunks>(warp_left_ + (j + lane_ / 16) * 8 + lane_ % 8,
                                                    piece + lane_ / 8 % 2)]);
#pragma unroll
        for (int i = 0; i < kDown; ++i) {
          mma<T>(sums_[i * kAcross + j], a[i], b[0], b[1]);
          mma<T>(sums_[i * kAcross + j + 1], a[i], b[2], b[3]);
        }
      }
    }
  }

  __device__ __forceinline__ void accumulate() {
    const int steps = (panel_.chunks + kStepChunks - 1) / kStepChunks;
    const int first = steps * split_ / p_.tiling.splits;
    const int count = steps * (split_ + 1) / p_.tiling.splits - first;
    Chunk origins[kRows / kRowsPerPass];
    Chunk ahead[kStages];
#pragma unroll
    for (int i = 0; i < kStages; ++i) ahead[i] = chunk_of(first + i);
#pragma unroll
    for (int i = 0; i < kRows / kRowsPerPass; ++i) {
      origins[i] =
          origin_of(p_.grid, panel_, shared_.cells[thread_ / kStepChunks + i * kRowsPerPass]);
    }
#pragma unroll
    for (int i = 0; i < kStages - 1; ++i) {
      if (i < count) fetch(origins, ahead[i], first + i, shared_.stages[i]);
      commit_copies();
    }
    Chunk next = ahead[kStages - 1];
    for (int step = 0; step < count; ++step) {
      await_copies<kStages - 2>();
      __syncthreads();
      const int later = step + kStages - 1;
      if (later < count) fetch(origins, next, first + later, shared_.stages[later % kStages]);
      commit_copies();
      next = chunk_of(first + later + 1);
      multiply(shared_.stages[step % kStages]);
    }
    __syncthreads();
  }

  // The last block to arrive adds up all the splits, in their own order. False for the others.
  __device__ __forceinline__ bool join_splits() {
    constexpr Index kParts = Index{kDown} * kAcross * kThreads;
    float4* parts = p_.partial_sums + Index{tile_} * p_.tiling.splits * kParts + thread_;
#pragma unroll
    for (Index i = 0; i < Index{kDown} * kAcross; ++i)
      parts[split_ * kParts + i * kThreads] = {sums_[i][0], sums_[i][1], sums_[i][2], sums_[i][3]};
    __threadfence();
    __syncthreads();
    const unsigned others = p_.tiling.splits - 1;
    if (thread_ == 0) shared_.is_last = atomicInc(&p_.arrivals[tile_], others) == others;
    __syncthreads();
    if (!shared_.is_last) return false;
    __threadfence();
    for (int split = 0; split < p_.tiling.splits; ++split) {
#pragma unroll
      for (Index i = 0; i < Index{kDown} * kAcross; ++i) {
        const float4 part = __ldcg(&parts[split * kParts + i * kThreads]);
        const float values[] = {part.x, part.y, part.z, part.w};
#pragma unroll
        for (int e = 0; e < 4; ++e) sums_[i][e] = (split == 0 ? 0 : sums_[i][e]) + values[e];
      }
    }
    return true;
  }

  // Through shared memory, so that each thread writes neighbouring outputs.
  __device__ __forceinline__ void share_sums() {
#pragma unroll
    for (int i = 0; i < kDown * kAcross * 4; i += 2) {
      const int fragment = i / 4, e = i % 4;
      const int row = warp_top_ + fragment / kAcross * 16 + e / 2 * 8 + lane_ / 4;
      const int column = warp_left_ + fragment % kAcross * 8 + lane_ % 4 * 2;
      *reinterpret_cast<float2*>(&shared_.sums[row * kPitch + column]) = {sums_[fragment][e],
                                                                          sums_[fragment][e + 1]};
    }
    __syncthreads();
  }

  __device__ __forceinline__ void mend_sums() {
    for (int i = thread_; i < kRows * kColumns; i += kThreads) {
      const int row = i / kColumns, column = i % kColumns;
      float& sum = shared_.sums[row * kPitch + column];
      if (sum != sum && left_ + column < panel_.columns)  // NOLINT(misc-redundant-expression)
        sum = careful_sum<T>(p_, panel_, shared_.cells[row], left_ + column);
    }
    __syncthreads();
  }

  template <int kWidth>
  __device__ __forceinline__ void write() const {
    constexpr int kInRow = kColumns / kWidth;
    const int own = thread_ % kInRow * kWidth;
    const int count = least(panel_.columns - left_ - own, kWidth);
    if (count <= 0) return;
    const CellGrid& g = p_.grid;
    const Column column = p_.columns[panel_.first_column + left_ + own];
    const Piece bias = p_.bias == nullptr
                           ? Piece()
                           : load_piece(static_cast<const T*>(p_.bias) + column.channel, count);
    for (int row = thread_ / kInRow; row < kRows; row += kThreads / kInRow) {
      const Cell cell = shared_.cells[row];
      const int z = cell.z * g.z.out_step, y = cell.y * g.y.out_step, x = cell.x * g.x.out_step;
      if (cell.image < 0 || !is_below(z + column.z, g.z.out) || !is_below(y + column.y, g.y.out) ||
          !is_below(x + column.x, g.x.out)) {
        continue;
      }
      const Index pixel = ((Index{cell.image} * g.z.out + z) * g.y.out + y) * g.x.out + x;
      const float* sums = &shared_.sums[row * kPitch + own];
      store_piece(
          static_cast<T*>(p_.output) + (panel_.output + pixel * g.out_pixel + column.offset),
          make_piece<T>([&](int i) {
            return i < kWidth ? clamped(sums[i] + widen<T>(bias[i]), p_.lowest, p_.highest) : 0;
          }),
          count);
    }
  }

  const Gemm& p_;
  Shared& shared_ = *static_cast<Shared*>(shared_memory());
  int thread_ = thread_in_block(), lane_ = thread_ % 32;
  int warp_top_ = thread_ / 32 % kWarpsDown * kWarpRows;
  int warp_left_ = thread_ / 32 / kWarpsDown * kWarpColumns;
  unsigned tile_;
  int split_;
  Panel panel_;
  int left_;
  float sums_[kDown * kAcross][4] = {};
};

template <class Block>
__global__ __launch_bounds__(kThreads) void gemm(Gemm p) {
  Block(p).run();
}

struct Repack {
  Repacking plan;
  Index chunks;
  const Half* input;  // Or any other 16 bits.
  Half* copy;
};

__global__ void repack(Repack p) {
  const Repacking& r = p.plan;
  if (thread_in_grid() >= p.chunks) return;
  const auto index = static_cast<unsigned>(thread_in_grid());
  const unsigned pixel = index / r.copy_chunks;
  const int first = static_cast<int>(index % r.copy_chunks) * kPiece;
  const int left = static_cast<int>(pixel % r.copy_width) * r.stride - r.pad;
  const Half* line = p.input + pixel / r.copy_width * r.line_step;
  Piece piece;
  int tap = first / r.channels, channel = first % r.channels;
#pragma unroll
  for (int i = 0; i < kPiece; ++i) {
    if (tap < r.taps && is_below(left + tap * r.dilation, r.width))
      piece.put(i, line[(left + tap * r.dilation) * r.pixel_step + channel * r.channel_step].bits);
    if (++channel < r.channels) continue;
    channel = 0;
    ++tap;
  }
  store_piece(p.copy + Index{index} * kPiece, piece, kPiece);
}

template <class T, int kIndex = 0>
void launch_gemm(const Gemm& p, Index tiles, cudaStream_t stream) {
  if constexpr (kIndex < std::ssize(kTiles)) {
    if (p.tiling.tile != kIndex) return launch_gemm<T, kIndex + 1>(p, tiles, stream);
    constexpr Tile kTile = kTiles[kIndex];
    using Block = GemmBlock<T, kTile.rows, kTile.columns, kTile.warps_down, kTile.stages>;
    launch(gemm<Block>, tiles * p.tiling.splits, kThreads, sizeof(typename Block::Shared), stream,
           p);
  }
}

}  // namespace

template <class T>
Launcher<T> prepare_gemm(const Stencil& stencil, const Epilogue& epilogue, const T* bias,
                         Context& context) {
  const std::vector<Tiling> tilings = tilings_of(stencil);
  const Tiling tiling = tilings[context.choose(static_cast<int>(tilings.size()))];
  const Index tiles = std::ssize(stencil.panels) * tiling.down * tiling.across;
  const Tile& tile = kTiles.at(tiling.tile);
  const bool splits = tiling.splits > 1;
  const Gemm prepared{
      stencil.grid,
      tiling,
      upload(context, stencil.panels),
      upload(context, stencil.chunks),
      upload(context, stencil.columns),
      nullptr,
      reinterpret_cast<const uint4*>(upload(context, stencil.weights)),
      bias,
      nullptr,
      epilogue.lowest,
      epilogue.highest,
      stencil.columns_in_runs,
      stencil.has_unread,
      splits ? context.workspace<float4>(tiles * tiling.splits * tile.rows * tile.columns / 4)
             : nullptr,
      splits ? upload(context, std::vector<unsigned>(tiles)) : nullptr};
  const Repacking repacking = stencil.repacking.value_or(Repacking{.lines = 0});
  const Index chunks = repacking.chunks();
  Half* copy = chunks > 0 ? context.workspace<Half>(chunks * kPiece) : nullptr;

  return [=, stream = stream_of(context)](const T* input, T* output) {
    const auto* source = reinterpret_cast<const Half*>(input);
    if (copy != nullptr)
      launch(repack, divide_up(chunks, 256), 256, 0, stream,
             Repack{repacking, chunks, source, copy});
    Gemm p = prepared;
    p.input = reinterpret_cast<const uint4*>(copy != nullptr ? copy : source);
    p.output = output;
    launch_gemm<T>(p, tiles, stream);
  };
}

template Launcher<Half> prepare_gemm(const Stencil&, const Epilogue&, const Half*, Context&);
template Launcher<BFloat16> prepare_gemm(const Stencil&, const Epilogue&, const BFloat16*,
                                         Context&);

}  // namespace kg::gpu
