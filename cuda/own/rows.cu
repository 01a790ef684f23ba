// Softmax and the norms. A team of 1 to 512 threads keeps a row in registers, so that memory is
// read once. What a longer row has beyond that is read again in each pass.
#include <bit>

#include <kernelgate/ops/row_ops.h>

#include "cuda/own/formats.h"
#include "cuda/own/pieces.h"

namespace kg::gpu {
namespace {

constexpr int kHeld = 4, kWidestTeam = 512, kFewestThreads = 128;

template <class T>
struct Rows {
  Index rows, columns;
  float epsilon;
  int team;
  const T *x, *gamma, *beta;
  T* y;
};

// One thread's share of a row. Pieces start where memory is aligned, so the first and the last may
// reach past the row.
template <class T>
class RowShare {
 public:
  __device__ __forceinline__ explicit RowShare(const Rows<T>& p)
      : p_(p),
        start_(least(thread_in_grid() / p.team, p.rows) * p.columns),
        columns_(thread_in_grid() / p.team < p.rows ? p.columns : -kPiece),
        first_(Index{thread_in_block() % p.team} * kPiece - start_ % kPiece) {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) held_[i] = load(p.x + start_, first_ + i * step());
  }

  // Of term(x) over the whole row. Every thread of the block must call it.
  template <class Combine, class Term>
  __device__ __forceinline__ float reduce(float neutral, Combine combine, Term term) const {
    float result = neutral;
    each_piece([&](Index column, const Piece& piece) {
      const int first = piece_length(column, 0), end = piece_length(column, columns_);
#pragma unroll
      for (int i = 0; i < kPiece; ++i) {
        if (i >= first && i < end) result = combine(result, term(widen<T>(piece[i])));
      }
    });
    for (int distance = least(p_.team, 32) / 2; distance > 0; distance /= 2)
      result = combine(result, __shfl_xor_sync(kWholeWarp, result, distance));
    if (p_.team <= 32) return result;
    auto* by_warp = static_cast<float*>(shared_memory());
    __syncthreads();
    if (thread_in_block() % 32 == 0) by_warp[thread_in_block() / 32] = result;
    __syncthreads();
    const int warps = p_.team / 32, first_warp = thread_in_block() / p_.team * warps;
    result = neutral;
    for (int i = 0; i < warps; ++i) result = combine(result, by_warp[first_warp + i]);
    return result;
  }

  template <class Term>
  __device__ __forceinline__ float sum(Term term) const {
    return reduce(0, [](float a, float b) { return a + b; }, term);
  }

  // y = result(x, gamma, beta)
  template <class Result>
  __device__ __forceinline__ void write(Result result) const {
    each_piece([&](Index column, const Piece& x) {
      const Piece gamma = p_.gamma != nullptr ? load(p_.gamma, column) : Piece();
      const Piece beta = p_.beta != nullptr ? load(p_.beta, column) : Piece();
      store_piece(p_.y + (start_ + column), make_piece<T>([&](int i) {
                    return result(widen<T>(x[i]), widen<T>(gamma[i]), widen<T>(beta[i]));
                  }),
                  piece_length(column, columns_), piece_length(column, 0));
    });
  }

 private:
  __device__ __forceinline__ Index step() const { return Index{p_.team} * kPiece; }
  __device__ __forceinline__ Piece load(const T* row, Index column) const {
    return load_piece(row + column, piece_length(column, columns_), piece_length(column, 0));
  }

  template <class Visit>
  __device__ __forceinline__ void each_piece(Visit visit) const {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      if (first_ + i * step() < columns_) visit(first_ + i * step(), held_[i]);
    }
    for (Index column = first_ + kHeld * step(); column < columns_; column += step())
      visit(column, load(p_.x + start_, column));
  }

  const Rows<T>& p_;
  Index start_, columns_, first_;
  Piece held_[kHeld];
};

template <class T, RowKind kKind>
__global__ __launch_bounds__(kWidestTeam) void rows(Rows<T> p) {
  const RowShare<T> row(p);
  const auto itself = [](float x) { return x; };
  if constexpr (kKind == RowKind::softmax) {
    const float highest =
        row.reduce(-INFINITY, [](float a, float b) { return fmaxf(a, b); }, itself);
    const auto term = [=](float x) { return exp2f((x - highest) * kLog2E); };
    const float scale = 1 / row.sum(term);
    row.write([=](float x, float, float) { return term(x) * scale; });
  } else {
    const auto count = static_cast<float>(p.columns);
    const float mean = kKind == RowKind::layer_norm ? row.sum(itself) / count : 0;
    const float squares = row.sum([=](float x) { return (x - mean) * (x - mean); });
    const float scale = 1 / sqrtf(squares / count + p.epsilon);
    row.write([=](float x, float gamma, float beta) { return (x - mean) * scale * gamma + beta; });
  }
}

// With few rows, each thread takes one piece, so that more of the GPU works.
int team_for(const RowShape& shape) {
  const Index pieces =
      divide_up(shape.columns + (shape.columns % kPiece == 0 ? 0 : kPiece - 1), kPiece);
  const Index each = shape.rows * pieces < (Index{1} << 17) ? 1 : kHeld;
  return static_cast<int>(std::bit_ceil(
      static_cast<std::uint64_t>(least<Index>(divide_up(pieces, each), kWidestTeam))));
}

template <class T, RowKind kKind>
void run_rows(const typename Variant<RowOp<kKind>, T>::Args& x, Context& context) {
  const int team = team_for(x.shape), threads = greatest(team, kFewestThreads);
  launch(rows<T, kKind>, divide_up(x.shape.rows * team, threads), threads,
         threads / 32 * static_cast<int>(sizeof(float)), stream_of(context),
         Rows<T>{x.shape.rows, x.shape.columns, x.shape.epsilon, team, x.x, x.gamma, x.beta, x.y});
}

template <RowKind kKind>
struct RowVariant {
  template <class T>
  Variant<RowOp<kKind>, T> operator()(T) const {
    return {.run = run_rows<T, kKind>};
  }
};

const InBothFormats kSoftmax(RowVariant<RowKind::softmax>{});
const InBothFormats kLayerNorm(RowVariant<RowKind::layer_norm>{});
const InBothFormats kRmsNorm(RowVariant<RowKind::rms_norm>{});

}  // namespace
}  // namespace kg::gpu
