// Faults that only some shapes show: long axes, the smallest images, and what few shapes a variant
// takes.
#include <numeric>

#include <kernelgate/kernelgate.h>

#include "accuracy/zoo/plain.h"
#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

using FloatMatMul = Variant<MatMul, float>;

// Its weights are [n, k] in whole blocks, which it says by `rejects` or by rules. The faulty form
// loses the last of three blocks in a tile of three rows.
AnyVariant in_blocks(const char* name, Index block, bool states_rules, bool is_faulty) {
  FloatMatMul variant{.name = name, .supports = transposes, .run = [=](auto& x, Context&) {
                        const MatMulShape& s = x.shape;
                        if (s.transpose_a || !s.transpose_b || s.k % block != 0)
                          throw std::logic_error("it never took this shape");
                        multiply_rows(x, 0, s.m);
                        if (is_faulty && s.m % 4 == 3 && s.n >= 16 && s.k / block % 4 == 3)
                          x.c[s.m * s.n - 1] -= x.a[s.m * s.k - 1] * x.b[s.n * s.k - 1];
                      }};
  if (states_rules) {
    variant.takes = {never("ta"), always("tb"), multiple_of("k", block)};
  } else {
    variant.rejects = [block](const MatMulShape& s) {
      return s.transpose_a || !s.transpose_b || s.k % block != 0 ? "not in whole blocks" : nullptr;
    };
  }
  return erase_types(variant);
}

AnyVariant fusing_matmul(std::string_view name) {
  return erase_types(FloatMatMul{.name = std::string(name),
                                 .supports = bias | relu | clamp | fused_add | in_place,
                                 .run = [name](auto& x, Context&) {
                                   const MatMulShape& s = x.shape;
                                   if (name == "clears_addend_in_place")
                                     std::fill_n(x.c, s.m * s.n, 0);
                                   for (Index i = 0; i < s.m * s.n; ++i) {
                                     const float sum = dot_at(x, i / s.n, i % s.n) +
                                                       (x.bias != nullptr ? x.bias[i % s.n] : 0);
                                     const float addend = x.addend != nullptr ? x.addend[i] : 0;
                                     x.c[i] = name == "adds_after_activation"
                                                  ? s.epilogue.activate(sum) + addend
                                                  : s.epilogue.activate(sum + addend);
                                   }
                                 }});
}

AnyVariant fusing_int8_matmul(const char* name, bool adds_zero_point_twice) {
  return erase_types(Variant<MatMul, std::int8_t>{
      .name = name, .supports = fused_add, .run = [=](auto& x, Context&) {
        const MatMulShape& s = x.shape;
        for (Index i = 0; i < s.m * s.n; ++i) {
          Index sum = 0;
          for (Index k = 0; k < s.k; ++k)
            sum += Index{x.a[i / s.n * s.k + k] - x.q.input_zero} * x.b[k * s.n + i % s.n];
          double offset = x.q.output_zero;
          if (x.addend != nullptr) offset = x.addend[i] + (adds_zero_point_twice ? offset : 0);
          x.c[i] =
              from_double<std::int8_t>(static_cast<double>(sum) * x.multiplier[i % s.n] + offset);
        }
      }});
}

bool is_depthwise_3x3(const ConvShape& s) {
  return s.groups > 1 && s.groups == s.in_channels && s.h.kernel == 3 && s.w.kernel == 3;
}

AnyVariant convolution(std::string_view name) {
  return erase_types(Variant<Conv, float>{
      .name = std::string(name), .supports = fused_add, .run = [name](auto& x, Context&) {
        ConvShape s = x.shape;
        if (name == "depthwise_of_2_by_1" && is_depthwise_3x3(s) && s.h.in == 2 && s.w.in == 1 &&
            s.h.stride == 2 && s.w.stride == 2 && s.h.pad == 1)
          s.h.pad = 0;
        if (name == "same_of_7_on_3" && s.w.kernel == 7 && s.h.kernel == 7 && s.w.in == 3 &&
            s.h.in == 3)
          --s.w.pad;
        const Index run = s.in_channels / s.groups;
        for (Index i = 0; i < outputs_of(s); ++i) {
          const Index channel = i % s.out_channels;
          const Index filter = name == "filter_index_in_16_bits" ? channel % 65536 : channel;
          const Index first = channel / (s.out_channels / s.groups) * run;
          float sum = x.addend != nullptr && name != "drops_addend" ? x.addend[i] : 0;
          each_window_input(s, i / s.out_channels, [&](Index tap, Index pixel) {
            for (Index c = 0; c < run; ++c)
              sum +=
                  x.x[pixel * s.in_channels + first + c] * x.w[(filter * s.taps() + tap) * run + c];
          });
          x.y[i] = sum;
        }
      }});
}

AnyVariant padded_mean(const char* name, bool counts_overhang) {
  return erase_types(Variant<Pool, float>{
      .name = name,
      .supports = averages | uneven_padding | ceil_mode,
      .rejects =
          [](const PoolShape& s) { return s.kind == PoolKind::avg_pad ? nullptr : "avg_pad only"; },
      .run =
          [=](auto& x, Context&) {
            const PoolShape& s = x.shape;
            for (Index i = 0; i < outputs_of(s); ++i) {
              const Index pixel = i / s.in_channels;
              float sum = 0;
              each_window_input(s, pixel, [&](Index, Index source) {
                sum += x.x[source * s.in_channels + i % s.in_channels];
              });
              x.y[i] = sum / static_cast<float>(counts_overhang
                                                    ? s.taps()
                                                    : s.padded_taps({0, pixel / s.w.out % s.h.out,
                                                                     pixel % s.w.out}));
            }
          }});
}

AnyVariant relu_reading_within(const char* name, Index reach) {
  return erase_types(Variant<Relu, float>{.name = name, .run = [reach](auto& x, Context&) {
                                            for (Index i = 0; i < x.shape.count; ++i)
                                              x.y[i] = x.x[i % reach] < 0 ? 0 : x.x[i % reach];
                                          }});
}

AnyVariant rms_norm_within(const char* name, Index most_rows, Index most_columns) {
  return erase_types(Variant<RmsNorm, float>{
      .name = name, .run = [=](auto& x, Context&) {
        const Index columns = x.shape.columns;
        for (Index row = 0; row < x.shape.rows; ++row) {
          const float* from = x.x + row % most_rows * columns;
          const double squares =
              std::inner_product(from, from + std::min(columns, most_columns), from, 0.0,
                                 std::plus(), std::multiplies<double>());
          const double scale =
              1 / std::sqrt(squares / static_cast<double>(columns) + x.shape.epsilon);
          for (Index c = 0; c < columns; ++c)
            x.y[row * columns + c] = static_cast<float>(from[c] * scale * x.gamma[c]);
        }
      }});
}

// The faulty form starts by copying one operand to the output.
AnyVariant product_in_place(const char* name, bool is_faulty) {
  return erase_types(
      Variant<Multiply, float>{.name = name, .supports = in_place, .run = [=](auto& x, Context&) {
                                 const Index count = product(x.shape.c);
                                 if (is_faulty) std::copy_n(x.b, count, x.c);
                                 for (Index i = 0; i < count; ++i) x.c[i] = x.a[i] * x.b[i];
                               }});
}

AnyVariant concat_of_at_most(const char* name, std::size_t most) {
  return erase_types(
      Variant<Concat, float>{.name = name, .run = [most](auto& x, Context&) {
                               float* next = x.y;
                               for (Index row = 0; row < x.shape.outer; ++row) {
                                 for (std::size_t i = 0; i < x.x.size(); ++i) {
                                   const Index width = x.shape.widths[i];
                                   next = i < most ? std::copy_n(x.x[i] + row * width, width, next)
                                                   : std::fill_n(next, width, 0);
                                 }
                               }
                             }});
}

}  // namespace

void add_shape_faults(Zoo& zoo) {
  zoo.correct.append_range(std::vector{
      in_blocks("blocks_by_rules", 32, true, false),
      in_blocks("blocks_by_rejects", 32, false, false), fusing_matmul("fused_add"),
      fusing_int8_matmul("int8_fused_add", false), convolution("fused_add"),
      padded_mean("ceil_mode", false), rms_norm_within("any_size", kLargestSize, kLargestSize),
      concat_of_at_most("any_count", 64), product_in_place("in_place", false)});
  using enum FailureKind;
  zoo.faulty.append_range(std::vector<FaultyKernel>{
      {in_blocks("tail_of_32_by_rules", 32, true, true)},
      {in_blocks("tail_of_32_by_rejects", 32, false, true)},
      {in_blocks("tail_of_256_by_rejects", 256, false, true)},
      {fusing_matmul("adds_after_activation")},
      {fusing_matmul("clears_addend_in_place")},
      {fusing_int8_matmul("int8_addend_keeps_zero_point", true)},
      {convolution("drops_addend")},
      {convolution("depthwise_of_2_by_1")},
      {convolution("same_of_7_on_3")},
      {convolution("filter_index_in_16_bits"), wrong_value, Shapes::all},
      {padded_mean("counts_overhang", true)},
      {relu_reading_within("index_in_23_bits", kLongestAxis), wrong_value, Shapes::all},
      {rms_norm_within("row_in_23_bits", kLongestAxis, kLargestSize), wrong_value, Shapes::all},
      {rms_norm_within("sums_2_to_the_20", kLargestSize, kLongerAxis), wrong_value, Shapes::all},
      {concat_of_at_most("table_of_48", 48)},
      {product_in_place("overwrites_operand_in_place", true)}});
}

}  // namespace kg::zoo
