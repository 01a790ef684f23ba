// Activations. A thread has two pieces in flight, which with a full grid keeps memory busy.
#include <kernelgate/ops/elementwise.h>

#include "cuda/own/formats.h"
#include "cuda/own/pieces.h"

namespace kg::gpu {
namespace {

constexpr int kThreads = 256, kPieces = 2;

template <UnaryKind kKind>
__device__ __forceinline__ float activate(float x) {
  if constexpr (kKind == UnaryKind::relu) return x < 0 ? 0 : x;
  if constexpr (kKind == UnaryKind::sigmoid) return 1 / (1 + expf(-x));
  if constexpr (kKind == UnaryKind::tanh) return tanhf(x);
  if constexpr (kKind == UnaryKind::silu) return x / (1 + expf(-x));
  if constexpr (kKind == UnaryKind::gelu) return 0.5F * x * (1 + erff(x * 0.70710678F));
  if constexpr (kKind == UnaryKind::gelu_tanh)
    return x / (1 + expf(-x * (1.59576912F + 0.0713548163F * x * x)));
}

template <class T>
struct Unary {
  Index count;
  const T* x;
  T* y;
};

template <class T, UnaryKind kKind>
__global__ __launch_bounds__(kThreads) void unary(Unary<T> p) {
  constexpr Index kStep = Index{kThreads} * kPiece;
  const Index first = blockIdx.x * kStep * kPieces + Index{thread_in_block()} * kPiece;
  Piece pieces[kPieces];
#pragma unroll
  for (int i = 0; i < kPieces; ++i)
    pieces[i] = load_piece(p.x + first + i * kStep, piece_length(first + i * kStep, p.count));
#pragma unroll
  for (int i = 0; i < kPieces; ++i) {
    const int length = piece_length(first + i * kStep, p.count);
    if (length == 0) return;
    store_piece(p.y + first + i * kStep,
                make_piece<T>([&](int e) { return activate<kKind>(widen<T>(pieces[i][e])); }),
                length);
  }
}

template <class T, UnaryKind kKind>
void run_unary(const typename Variant<UnaryOp<kKind>, T>::Args& x, Context& context) {
  launch(unary<T, kKind>, divide_up(x.shape.count, Index{kThreads} * kPieces * kPiece), kThreads, 0,
         stream_of(context), Unary<T>{x.shape.count, x.x, x.y});
}

template <UnaryKind kKind>
struct UnaryVariant {
  template <class T>
  Variant<UnaryOp<kKind>, T> operator()(T) const {
    return {.run = run_unary<T, kKind>};
  }
};

const InBothFormats kRelu(UnaryVariant<UnaryKind::relu>{});
const InBothFormats kSigmoid(UnaryVariant<UnaryKind::sigmoid>{});
const InBothFormats kTanh(UnaryVariant<UnaryKind::tanh>{});
const InBothFormats kSilu(UnaryVariant<UnaryKind::silu>{});
const InBothFormats kGelu(UnaryVariant<UnaryKind::gelu>{});
const InBothFormats kGeluTanh(UnaryVariant<UnaryKind::gelu_tanh>{});

}  // namespace
}  // namespace kg::gpu
