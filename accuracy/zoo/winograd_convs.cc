// Winograd convolutions in fp32, with and without the declaration that they need.
#include "accuracy/zoo/zoo.h"
#include "kernels/ops/conv/winograd.h"

namespace kg::zoo {
namespace {

using Patch = std::vector<float>;
using Args = Variant<Conv, float>::Args;

// by * patch * by', for a square patch of `side`.
Patch transform(const std::vector<double>& by, const Patch& patch, Index side) {
  const Index rows = std::ssize(by) / side;
  const auto transposed_product = [&](const Patch& from, Index columns) {
    Patch to(columns * rows);
    for (Index i = 0; i < rows * columns; ++i) {
      for (Index k = 0; k < side; ++k)
        to[i] += static_cast<float>(by[i % rows * side + k]) * from[k * columns + i / rows];
    }
    return to;
  };
  return transposed_product(transposed_product(patch, side), rows);
}

void convolve_tile(const Args& x, const WinogradTransforms& t, Format filters, Index top,
                   Index left, Index out) {
  const ConvShape& s = x.shape;
  Patch sum(t.side * t.side);
  for (Index in = 0; in < s.in_channels; ++in) {
    Patch w(9);
    Patch d(sum.size());
    for (Index i = 0; i < 9; ++i) w[i] = x.w[(out * 9 + i) * s.in_channels + in];
    for (Index i = 0; i < std::ssize(d); ++i) {
      const Index row = top + i / t.side - s.h.pad;
      const Index column = left + i % t.side - s.w.pad;
      if (row >= 0 && row < s.h.in && column >= 0 && column < s.w.in)
        d[i] = x.x[(row * s.w.in + column) * s.in_channels + in];
    }
    const Patch u = transform(t.filter, w, 3);
    const Patch v = transform(t.input, d, t.side);
    for (std::size_t i = 0; i < sum.size(); ++i)
      sum[i] += static_cast<float>(round_to(filters, u[i])) * v[i];
  }
  const Patch y = transform(t.output, sum, t.side);
  for (Index i = 0; i < std::ssize(y); ++i) {
    const Index row = top + i / t.tile;
    const Index column = left + i % t.tile;
    if (row < s.h.out && column < s.w.out)
      x.y[(row * s.w.out + column) * s.out_channels + out] = y[i];
  }
}

AnyVariant variant(const char* name, int tile, int declared, Format filters = f32,
                   Index skipped = 0) {
  return erase_types(Variant<Conv, float>{
      .name = name,
      .arithmetic = {.winograd = declared},
      .rejects =
          [](auto& s) {
            return suits_winograd(s) && s.batch == 1 && s.groups == 1 &&
                           s.in_channels * s.out_channels < 300
                       ? nullptr
                       : "not for this kernel";
          },
      .run =
          [=](auto& x, Context&) {
            for (Index top = 0; top < x.shape.h.out; top += tile) {
              for (Index left = 0; left < x.shape.w.out - skipped; left += tile) {
                for (Index out = 0; out < x.shape.out_channels; ++out)
                  convolve_tile(x, winograd_transforms(tile), filters, top, left, out);
              }
            }
          }});
}

}  // namespace

void add_winograd(Zoo& zoo) {
  zoo.correct.insert(zoo.correct.end(),
                     {variant("f32_winograd_2", 2, 2), variant("f32_winograd_4", 4, 4),
                      variant("f32_winograd_3", 3, 3), variant("f32_winograd_6", 6, 6)});
  zoo.faulty.insert(zoo.faulty.end(), {{variant("f32_silent_winograd", 4, 0)},
                                       {variant("f32_winograd_larger_than_declared", 4, 2)},
                                       {variant("f32_winograd_6_declared_as_2", 6, 2)},
                                       {variant("f32_winograd_tf32_filters", 4, 4, tf32)},
                                       {variant("f32_winograd_skips_leftover_tile", 4, 4, f32, 1),
                                        FailureKind::unwritten_output}});
}

}  // namespace kg::zoo
