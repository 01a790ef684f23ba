// Plain kernels for the ops that are not dot products or row ops, each right and with faults.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include <kernelgate/ops/attention.h>
#include <kernelgate/ops/elementwise.h>
#include <kernelgate/ops/matmul.h>
#include <kernelgate/ops/movement.h>
#include <kernelgate/ops/pool.h>
#include <kernelgate/testing/kernel_case.h>

#include "accuracy/zoo/zoo.h"

namespace kg {
namespace {

using Fault = std::string_view;

// `make("")` is right. Each of the others must be caught, as a wrong value or as a misplaced NaN or
// Inf.
template <class Make>
void expect_told_apart(Make make, std::initializer_list<Fault> wrong_values,
                       std::initializer_list<Fault> non_finite = {}) {
  for (const std::uint64_t seed : {0, 1})
    EXPECT_EQ(zoo::first_failure(erase_types(make("")), seed), "");
  for (const Fault fault : wrong_values)
    EXPECT_EQ(
        zoo::why_missed({erase_types(make(fault)), FailureKind::wrong_value, zoo::Shapes::all}, 0),
        "")
        << fault;
  for (const Fault fault : non_finite)
    EXPECT_EQ(zoo::why_missed({erase_types(make(fault)), FailureKind::non_finite}, 0), "") << fault;
}

template <class OpType, class T>
auto mapping(float (*function)(float, Fault)) {
  return [function](Fault fault) {
    return Variant<OpType, T>{
        .name = "v", .run = [=](auto& x, auto&) {
          for (Index i = 0; i < x.shape.count; ++i)
            x.y[i] = from_double<T>(function(static_cast<float>(to_double(x.x[i])), fault));
        }};
  };
}

float gelu(float x, Fault fault) {
  if (fault == "one value" && x == -100) return x;
  if (fault == "tanh form")
    return x / 2 * (1 + std::tanh(0.7978846F * (x + 0.044715F * x * x * x)));
  return x * (1 + std::erf(x / std::numbers::sqrt2_v<float>)) / 2;
}

TEST(OtherOps, Activations) {
  expect_told_apart(mapping<Gelu, float>(gelu), {"tanh form"});
  expect_told_apart(mapping<Gelu, Half>(gelu), {"one value", "tanh form"});
  expect_told_apart(mapping<Relu, BFloat16>([](float x, Fault fault) {
                      return fault == "swallows NaN" ? std::fmax(x, 0.0F) : x < 0 ? 0 : x;
                    }),
                    {}, {"swallows NaN"});
  expect_told_apart(mapping<Sigmoid, float>([](float x, Fault fault) {
                      return fault == "overflows" ? std::exp(x) / (1 + std::exp(x))
                             : fault == "clips"   ? 1 / (1 + std::exp(-std::max(x, -20.0F)))
                                                  : 1 / (1 + std::exp(-x));
                    }),
                    {"clips"}, {"overflows"});
  expect_told_apart(mapping<Tanh, float>([](float x, Fault fault) {
                      return fault == "cancels" ? 1 - 2 / (std::exp(2 * x) + 1) : std::tanh(x);
                    }),
                    {"cancels"});
  expect_told_apart(mapping<Silu, float>([](float x, Fault) { return x / (1 + std::exp(-x)); }),
                    {});
  expect_told_apart(mapping<GeluTanh, float>([](float x, Fault fault) {
                      return gelu(x, fault.empty() ? "tanh form" : "");
                    }),
                    {"erf form"});
}

TEST(OtherOps, Quantize) {
  expect_told_apart(
      [](Fault fault) {
        return Variant<Quantize, float, float, std::int8_t>{
            .name = "v",
            .arithmetic = {.rounding = Rounding::half_even},
            .run = [=](auto& x, auto&) {
              for (Index i = 0; i < x.shape.count; ++i) {
                float steps = x.x[i] / x.q.output_scale;
                if (fault == "wraps" && std::abs(steps) > 0x1p31F) steps = -0x1p31F;
                steps = fault == "ties away"   ? std::round(steps)
                        : fault == "truncates" ? std::trunc(steps)
                                               : std::nearbyint(steps);
                x.y[i] = from_double<std::int8_t>(steps + static_cast<float>(x.q.output_zero));
              }
            }};
      },
      {"wraps", "ties away", "truncates"});
}

TEST(OtherOps, Int8Add) {
  expect_told_apart(
      [](Fault fault) {
        return Variant<Add, std::uint8_t>{
            .name = "v", .run = [=](auto& x, auto&) {
              const Quantization& q = x.q;
              for (Index i = 0; i < product(x.shape.c); ++i) {
                const float a = static_cast<float>(x.a[i] - q.input_zero) * q.input_scale;
                const float b = static_cast<float>(
                                    x.b[i] - (fault == "one zero" ? q.input_zero : q.weight_zero)) *
                                (fault == "one scale" ? q.input_scale : q.weight_scale);
                const Index stored = std::lround((a + b) / q.output_scale) + q.output_zero;
                x.c[i] = static_cast<std::uint8_t>(
                    fault == "wraps" ? stored : std::clamp<Index>(stored, 0, 255));
              }
            }};
      },
      {"one zero", "one scale", "wraps"});
}

float pool_window(const PoolShape& s, const float* channel, Index row, Index column, Fault fault) {
  float highest = fault == "starts at 0" ? 0 : -HUGE_VALF;
  float sum = 0;
  float count = 0;
  for (Index tap = 0; tap < s.taps(); ++tap) {
    const Index h = row * s.h.stride + tap / s.w.kernel * s.h.dilation - s.h.pad;
    const Index w = column * s.w.stride +
                    tap % s.w.kernel * (fault == "no dilation" ? 1 : s.w.dilation) - s.w.pad;
    const bool is_inside = h >= 0 && h < s.h.in && w >= 0 && w < s.w.in;
    count += is_inside || s.kind == PoolKind::avg_pad || fault == "counts padding" ? 1 : 0;
    if (!is_inside) continue;
    const float x = channel[(h * s.w.in + w) * s.in_channels];
    if (x > highest || (std::isnan(x) && fault != "swallows NaN")) highest = x;
    sum += x;
  }
  return s.kind == PoolKind::max ? highest : sum / count;
}

TEST(OtherOps, Pool) {
  expect_told_apart(
      [](Fault fault) {
        return Variant<Pool, float>{
            .name = "v", .supports = averages, .run = [=](auto& x, auto&) {
              const PoolShape& s = x.shape;
              for (Index i = 0; i < s.batch * s.h.out * s.w.out * s.in_channels; ++i) {
                const Index pixel = i / s.in_channels;
                x.y[i] =
                    pool_window(s,
                                x.x + pixel / s.w.out / s.h.out * s.h.in * s.w.in * s.in_channels +
                                    i % s.in_channels,
                                pixel / s.w.out % s.h.out, pixel % s.w.out, fault);
              }
            }};
      },
      {"starts at 0", "no dilation", "counts padding"}, {"swallows NaN"});
}

void attend(const Variant<Attention, float>::Args& x, Index row, Fault fault) {
  const AttentionShape& s = x.shape;
  const Index head = row / s.queries;
  const Index query = row % s.queries;
  const Index kv = fault == "heads in turn" ? head / s.heads * s.kv_heads + head % s.kv_heads
                                            : head / (s.heads / s.kv_heads);
  std::vector<float> scores(
      !s.causal ? s.keys
                : std::clamp<Index>(query + 1 + (fault == "top left" ? 0 : s.keys - s.queries), 0,
                                    s.keys));
  float highest = fault == "starts at 0" ? 0 : std::numeric_limits<float>::lowest();
  for (Index j = 0; float& score : scores) {
    for (Index d = 0; d < s.depth; ++d)
      score += x.q[row * s.depth + d] * x.k[(kv * s.keys + j) * s.depth + d];
    score = score / std::sqrt(static_cast<float>(s.depth)) +
            (s.masked ? x.mask[query * s.keys + j] : 0);
    highest = std::max(highest, score);
    ++j;
  }
  float sum = 0;
  for (float& score : scores)
    sum += score = std::exp(score - (fault == "no maximum" ? 0 : highest));
  for (Index d = 0; d < s.depth; ++d) {
    float y = 0;
    for (Index j = 0; j < std::ssize(scores); ++j) {
      y += static_cast<float>(round_to(fault == "fp16 weights" ? f16 : f32, scores[j])) *
           x.v[(kv * s.keys + j) * s.depth + d];
    }
    x.y[row * s.depth + d] = sum == 0 && fault != "NaN when hidden" ? 0 : y / sum;
  }
}

TEST(OtherOps, Attention) {
  expect_told_apart(
      [](Fault fault) {
        return Variant<Attention, float>{
            .name = "v", .supports = causality | masks | grouped_heads, .run = [=](auto& x, auto&) {
              for (Index row = 0; row < x.shape.batch * x.shape.heads * x.shape.queries; ++row)
                attend(x, row, fault);
            }};
      },
      {"heads in turn", "top left", "starts at 0", "fp16 weights"},
      {"no maximum", "NaN when hidden"});
}

std::vector<double> reference(const Op& op, const char* shape, const Reals& inputs) {
  const auto problem = parse_problem(op, shape);
  return problem->reference({}, problem->convert(inputs, {}), {}).values;
}

TEST(OtherOps, ReferencesOnWorkedExamples) {
  using testing::ElementsAre;
  EXPECT_THAT(reference(Permute::op(), "2x1x3,order=2x0x1", {{1, 2, 3, 4, 5, 6}}),
              ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(
      reference(Concat::op(), "2x1x2:2x2x2,axis=1", {{1, 2, 3, 4}, {5, 6, 7, 8, 9, 10, 11, 12}}),
      ElementsAre(1, 2, 5, 6, 7, 8, 3, 4, 9, 10, 11, 12));
  EXPECT_THAT(reference(Multiply::op(), "2x1:3", {{2, 3}, {1, 10, 100}}),
              ElementsAre(2, 20, 200, 3, 30, 300));
  EXPECT_THAT(reference(Pool::op(), "mb1ic2ih1iw2,global,avg", {{1, 10, 3, 20}}),
              ElementsAre(2, 15));
  // The last window has a number, a zero of padding, and a tap past that.
  EXPECT_THAT(reference(Pool::op(), "mb1ic1iw4kw3sw2pw1,avg_pad,ceil", {{3, 6, 9, 12}}),
              ElementsAre(3, 9, 6));
  EXPECT_THAT(reference(Pool::op(), "mb1ic1iw4ow3kw3sw2pw1,avg_pad", {{3, 6, 9, 12}}),
              ElementsAre(3, 9, 4));
  EXPECT_THAT(reference(MatMul::op(), "1x2:2x2,bias,add,relu",
                        {{1, 2}, {1, 0, 0, 1}, {10, 20}, {}, {}, {100, -100}}),
              ElementsAre(111, 0));
}

TEST(OtherOps, TextsParseBackToThemselves) {
  for (const Op* op :
       {&Gelu::op(), &Add::op(), &Pool::op(), &Permute::op(), &Concat::op(), &Attention::op()}) {
    for (const std::string& edge : op->edges(3)) {
      const std::string text = parse_problem(*op, edge)->text();
      EXPECT_EQ(parse_problem(*op, text)->text(), text);
    }
  }
}

const Registration kDequantize = Variant<Dequantize, std::uint8_t, float, float>{
    .name = "int8_plain", .run = [](auto& x, auto&) {
      for (Index i = 0; i < x.shape.count; ++i)
        x.y[i] = static_cast<float>(x.x[i] - x.q.input_zero) * x.q.input_scale;
    }};

TEST(OtherOps, AHandWrittenCaseMixesTypes) {
  KernelCase test("dequantize", "3");
  test.variant("int8_plain").input("x", Values(u8, {3}, {0, 7, 255}).quantized(0.5, 7));
  EXPECT_TRUE(test.expect("y", Values(f32, {3}, {-3.5, 0, 124})).run());
  EXPECT_FALSE(test.expect("y", {-3.5, 0, 124.01}).run());
}

}  // namespace
}  // namespace kg
