// Plain fp32 loops, from which the zoo's kernels depart.
#pragma once
#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/matmul.h>

namespace kg::zoo {

inline float narrowed(Format format, float value) {
  return static_cast<float>(round_to(format, value));
}

template <class T>
float widened(T stored) {
  if constexpr (std::is_same_v<T, float>) {
    return stored;
  } else {
    return static_cast<float>(to_double(stored));
  }
}

// One output of a single matmul, before any epilogue.
template <class Args>
float dot_at(const Args& x, Index row, Index column) {
  const MatMulShape& s = x.shape;
  float sum = 0;
  for (Index i = 0; i < s.k; ++i)
    sum += x.a[s.transpose_a ? i * s.lda + row : row * s.lda + i] *
           x.b[s.transpose_b ? column * s.ldb + i : i * s.ldb + column];
  return sum;
}

template <class Args>
void multiply_rows(const Args& x, Index first, Index end) {
  for (Index i = first * x.shape.n; i < end * x.shape.n; ++i)
    x.c[i] = dot_at(x, i / x.shape.n, i % x.shape.n);
}

// Calls visit(tap, input pixel) for the taps of an output pixel that fall on the image, in 1-D or
// 2-D.
template <class Visit>
void each_window_input(const ConvShape& s, Index pixel, Visit visit) {
  const Index line = pixel / s.w.out;
  for (Index tap = 0; tap < s.taps(); ++tap) {
    const Index h = line % s.h.out * s.h.stride + tap / s.w.kernel * s.h.dilation - s.h.pad;
    const Index w = pixel % s.w.out * s.w.stride + tap % s.w.kernel * s.w.dilation - s.w.pad;
    if (h >= 0 && h < s.h.in && w >= 0 && w < s.w.in)
      visit(tap, (line / s.h.out * s.h.in + h) * s.w.in + w);
  }
}

inline Index outputs_of(const ConvShape& s) { return s.batch * s.h.out * s.w.out * s.out_channels; }

}  // namespace kg::zoo
