// Add, multiply and permute. A thread writes one aligned piece, and finds its inputs by walking the
// fused loops. A permutation that moves the innermost axis far goes through shared memory.
#include <algorithm>

#include <kernelgate/ops/elementwise.h>
#include <kernelgate/ops/movement.h>

#include "cuda/own/formats.h"
#include "cuda/own/pieces.h"

namespace kg::gpu {
namespace {

constexpr int kThreads = 256, kSide = 64, kDeepest = kMostDimensions;

// A nest of loops, innermost first, with one tensor's steps. It has fewer than 2^32 elements.
struct Walk {
  int depth;
  unsigned counts[kDeepest], steps[kDeepest];

  __device__ __forceinline__ unsigned offset_of(unsigned index) const {
    unsigned offset = 0;
#pragma unroll
    for (int i = 0; i < kDeepest; ++i) {
      if (i + 1 >= depth) return offset + index * steps[i];
      offset += index % counts[i] * steps[i];
      index /= counts[i];
    }
    return offset;
  }

  template <class T>
  __device__ __forceinline__ Piece gather(const T* from, unsigned first, int length) const {
    const bool is_one_run = depth == 1 || first % counts[0] + length <= counts[0];
    if (is_one_run && steps[0] == 1) return load_piece(from + offset_of(first), length);
    const T* start = from + offset_of(first);
    Piece piece;
#pragma unroll
    for (int i = 0; i < kPiece; ++i) {
      if (i < length)
        piece.put(i, (is_one_run ? start[Index{i} * steps[0]] : from[offset_of(first + i)]).bits);
    }
    return piece;
  }
};

// Loops that differ only for the other tensor are fused too.
Walk walk_of(std::vector<Loop> loops, std::size_t tensor) {
  for (Loop& loop : loops) loop.step[1 - tensor] = 0;
  loops = fused(loops);
  Walk walk{static_cast<int>(loops.size()), {}, {}};
  for (int i = 0; i < walk.depth; ++i) {
    walk.counts[i] = static_cast<unsigned>(loops.rbegin()[i].count);
    walk.steps[i] = static_cast<unsigned>(loops.rbegin()[i].step[tensor]);
  }
  return walk;
}

enum class Job : std::uint8_t { add, multiply, copy };

template <class T>
struct Strided {
  Index count;
  Walk of_a, of_b;
  const T *a, *b;
  T* c;
};

template <class T, Job kJob>
__global__ __launch_bounds__(kThreads) void strided(Strided<T> p) {
  const Index first = thread_in_grid() * kPiece;
  const int length = piece_length(first, p.count);
  if (length == 0) return;
  const Piece a = p.of_a.gather(p.a, static_cast<unsigned>(first), length);
  if constexpr (kJob == Job::copy) {
    store_piece(p.c + first, a, length);
  } else {
    const Piece b = p.of_b.gather(p.b, static_cast<unsigned>(first), length);
    store_piece(p.c + first, make_piece<T>([&](int i) {
                  return kJob == Job::add ? widen<T>(a[i]) + widen<T>(b[i])
                                          : widen<T>(a[i]) * widen<T>(b[i]);
                }),
                length);
  }
}

template <Job kJob, class T>
void launch_strided(const std::vector<Loop>& loops, const T* a, const T* b, T* c,
                    Context& context) {
  const Index count = steps_in(loops);
  launch(strided<T, kJob>, divide_up(count, Index{kThreads} * kPiece), kThreads, 0,
         stream_of(context), Strided<T>{count, walk_of(loops, 0), walk_of(loops, 1), a, b, c});
}

// Each plane of x is [rows, columns], and of y [columns, rows].
struct Transposition {
  Walk planes_of_x, planes_of_y;
  unsigned rows, columns, x_pitch, y_pitch, down, across;
  const Half* x;  // Or any other 16 bits.
  Half* y;
};

struct TransposedTile {
  std::uint16_t elements[kSide][kSide + 2];
};

__global__ __launch_bounds__(kThreads) void transpose(Transposition p) {
  auto& tile = static_cast<TransposedTile*>(shared_memory())->elements;
  const unsigned plane = blockIdx.x / p.across / p.down;
  const Index top = Index{blockIdx.x / p.across % p.down} * kSide;
  const Index left = Index{blockIdx.x % p.across} * kSide;
  const int along = thread_in_block() % (kSide / kPiece) * kPiece;
  constexpr int kLines = kThreads * kPiece / kSide;
  const Half* x = p.x + p.planes_of_x.offset_of(plane) + left + along;
  for (int row = thread_in_block() * kPiece / kSide; row < kSide && top + row < p.rows;
       row += kLines) {
    const Piece piece =
        load_piece(x + (top + row) * p.x_pitch, piece_length(left + along, p.columns));
#pragma unroll
    for (int i = 0; i < kPiece; ++i) tile[row][along + i] = static_cast<std::uint16_t>(piece[i]);
  }
  __syncthreads();
  Half* y = p.y + p.planes_of_y.offset_of(plane) + top + along;
  const int length = piece_length(top + along, p.rows);
  for (int column = thread_in_block() * kPiece / kSide; column < kSide && left + column < p.columns;
       column += kLines) {
    Piece piece;
#pragma unroll
    for (int i = 0; i < kPiece; ++i) {
      if (i < length) piece.put(i, tile[along + i][column]);
    }
    store_piece(y + (left + column) * p.y_pitch, piece, length);
  }
}

void permute(std::vector<Loop> loops, const Half* x, Half* y, Context& context) {
  const Loop rows = loops.back();
  const auto dense = std::find_if(loops.begin(), loops.end() - 1,
                                  [](const Loop& loop) { return loop.step[0] == 1; });
  if (dense == loops.end() - 1 || std::min(rows.count, dense->count) < 16)
    return launch_strided<Job::copy>(loops, x, x, y, context);
  const Loop columns = *dense;
  loops.erase(dense);
  loops.pop_back();
  const auto narrow = [](Index value) { return static_cast<unsigned>(value); };
  const Index down = divide_up(rows.count, kSide), across = divide_up(columns.count, kSide);
  launch(transpose, steps_in(loops) * down * across, kThreads, sizeof(TransposedTile),
         stream_of(context),
         Transposition{walk_of(loops, 0), walk_of(loops, 1), narrow(rows.count),
                       narrow(columns.count), narrow(rows.step[0]), narrow(columns.step[1]),
                       narrow(down), narrow(across), x, y});
}

template <class Shape>
const char* too_large(const Shape& shape) {
  return steps_in(loops_of(shape)) >= Index{1} << 32 ? "takes fewer than 2^32 elements" : nullptr;
}

template <bool kMultiplies>
struct BinaryVariant {
  template <class T>
  Variant<BinaryOp<kMultiplies>, T> operator()(T) const {
    return {.supports = broadcasts,
            .rejects = too_large<BinaryShape>,
            .run = [](auto& x, Context& context) {
              launch_strided<(kMultiplies ? Job::multiply : Job::add)>(loops_of(x.shape), x.a, x.b,
                                                                       x.c, context);
            }};
  }
};

struct PermuteVariant {
  template <class T>
  Variant<Permute, T> operator()(T) const {
    return {.rejects = too_large<PermuteShape>, .run = [](auto& x, Context& context) {
              permute(loops_of(x.shape), reinterpret_cast<const Half*>(x.x),
                      reinterpret_cast<Half*>(x.y), context);
            }};
  }
};

const InBothFormats kAdd(BinaryVariant<false>{}), kMultiply(BinaryVariant<true>{});
const InBothFormats kPermute(PermuteVariant{});

}  // namespace
}  // namespace kg::gpu
