// For tests: the dot-product ops straight from their definitions, sharing nothing with lowering.h.
// Each calls term(output, input, weight) with the dense positions of every product, and gives the
// terms of one output in order.
#pragma once
#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/matmul.h>

namespace kg {

// Which matrix of an operand with batch sizes `own` belongs to matrix `batch` of the output.
inline Index matrix_of(const MatMulShape& s, const std::vector<Index>& own, Index batch) {
  const std::vector<Index> sizes = s.c_batch();
  Index matrix = 0;
  for (Index dim = 0, inner = s.batches(); dim < std::ssize(sizes); ++dim) {
    inner /= sizes[dim];
    matrix = matrix * own[dim] + (own[dim] == 1 ? 0 : batch / inner % sizes[dim]);
  }
  return matrix;
}

template <class Term>
void each_term(const MatMulShape& s, Term term) {
  for (Index batch = 0; batch < s.batches(); ++batch) {
    const Index a = matrix_of(s, s.a_batch, batch);
    const Index b = matrix_of(s, s.b_batch, batch);
    for (Index i = 0; i < s.m; ++i) {
      for (Index p = 0; p < s.k; ++p) {
        for (Index j = 0; j < s.n; ++j) {
          term((batch * s.m + i) * s.n + j,
               a * s.m * s.k + (s.transpose_a ? p * s.m + i : i * s.k + p),
               b * s.k * s.n + (s.transpose_b ? j * s.k + p : p * s.n + j));
        }
      }
    }
  }
}

// The input coordinate that output `o` reads through tap `k`, or -1.
inline Index source_of(const Axis& axis, bool transposed, Index o, Index k) {
  Index i = o * axis.stride + k * axis.dilation - axis.pad;
  if (transposed) {
    const Index spread = o + axis.pad - k * axis.dilation;
    i = spread % axis.stride == 0 ? spread / axis.stride : -1;
  }
  return i >= 0 && i < axis.in ? i : -1;
}

template <class Term>
void each_term(const ConvShape& s, Term term) {
  const Index ins = s.in_channels / s.groups;
  const Index outs = s.out_channels / s.groups;
  const Index pixels = s.d.out * s.h.out * s.w.out;
  for (Index o = 0; o < s.batch * pixels; ++o) {
    for (Index tap = 0; tap < s.taps(); ++tap) {
      const Index d = source_of(s.d, s.transposed, o / s.w.out / s.h.out % s.d.out,
                                tap / s.w.kernel / s.h.kernel);
      const Index h =
          source_of(s.h, s.transposed, o / s.w.out % s.h.out, tap / s.w.kernel % s.h.kernel);
      const Index w = source_of(s.w, s.transposed, o % s.w.out, tap % s.w.kernel);
      if (d < 0 || h < 0 || w < 0) continue;
      const Index pixel = ((o / pixels * s.d.in + d) * s.h.in + h) * s.w.in + w;
      for (Index oc = 0; oc < s.out_channels; ++oc) {
        const Index first = pixel * s.in_channels + oc / outs * ins;
        for (Index ic = 0; ic < ins; ++ic)
          term(o * s.out_channels + oc, first + ic, (oc * s.taps() + tap) * ins + ic);
      }
    }
  }
}

}  // namespace kg
