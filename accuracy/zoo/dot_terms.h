// The products behind each output of a dot-product op, for kernels that are written as a recipe.
#pragma once
#include <numeric>
#include <span>

#include "accuracy/zoo/zoo.h"
#include "kernels/dot/plain_loops.h"

namespace kg::zoo {

struct Term {
  float x, w;
};
using Terms = std::span<const Term>;

struct DotSizes {
  Index inputs, weights, outputs, channels, input_channels;
};

inline DotSizes sizes_of(const MatMulShape& s) {
  return {product(s.a_batch) * s.m * s.k, product(s.b_batch) * s.k * s.n, s.batches() * s.m * s.n,
          s.n, s.k};
}

inline DotSizes sizes_of(const ConvShape& s) {
  return {s.batch * s.d.in * s.h.in * s.w.in * s.in_channels,
          s.out_channels * s.taps() * s.in_channels / s.groups,
          s.batch * s.d.out * s.h.out * s.w.out * s.out_channels, s.out_channels, s.in_channels};
}

// Calls visit(output, its terms) for every output.
template <class Shape, class X, class W, class Visit>
void each_output(const Shape& shape, const X* input, const W* weights, Visit visit) {
  const DotSizes sizes = sizes_of(shape);
  const std::vector<double> x =
      TensorView{format_of<X>(), sizes.inputs, reinterpret_cast<const std::byte*>(input)}.values();
  const std::vector<double> w =
      TensorView{format_of<W>(), sizes.weights, reinterpret_cast<const std::byte*>(weights)}
          .values();
  std::vector<Index> next(sizes.outputs + 1);
  each_term(shape, [&](Index o, Index, Index) { ++next[o + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Term> terms(next.back());
  each_term(shape, [&](Index o, Index i, Index k) {
    terms[next[o]++] = {static_cast<float>(x[i]), static_cast<float>(w[k])};
  });
  for (Index o = 0, first = 0; o < sizes.outputs; first = next[o++])
    visit(o, Terms(terms).subspan(first, next[o] - first));
}

}  // namespace kg::zoo
