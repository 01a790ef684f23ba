#include <gmock/gmock.h>

#include <cmath>

#include "kernels/dot/plain_loops.h"

namespace kg {
namespace {

using Values = std::vector<double>;
using testing::ElementsAre;

constexpr Numerics kInt8{u8, s8, u8};

Expectation reference_of(const Op& op, const char* text, const std::vector<Values>& operands,
                         const Numerics& numerics = {}, const Quantization& q = {}) {
  const auto problem = parse_problem(op, text);
  const Signature signature = problem->signature(numerics);
  Inputs inputs{{}, q};
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    inputs.tensors.push_back(Tensor::generate(signature.inputs[i].format,
                                              signature.inputs[i].size(),
                                              [&](Index at) { return operands.at(i).at(at); }));
  }
  return problem->reference({"normal"}, inputs, numerics);
}

TEST(Reference, MatMulLiterals) {
  const Values a{1, 2, 3, 4, 5, 6};
  const Values b{1, -1, 0, 2, -2, 1};
  EXPECT_THAT(reference_of(MatMul::op(), "2x3:3x2", {a, b}).values, ElementsAre(-5, 6, -8, 12));
  EXPECT_THAT(reference_of(MatMul::op(), "2x3:3x2,ta,tb", {a, b}).values,
              ElementsAre(-2, 1, -2, 2));
  EXPECT_THAT(reference_of(MatMul::op(), "2x3:3x2,bias,clamp=0:9", {a, b, {6, -1}}).values,
              ElementsAre(1, 5, 0, 9));
  EXPECT_THAT(reference_of(MatMul::op(), "2x1x1x1:1x3x1x1", {{2, 3}, {1, 10, 100}}).values,
              ElementsAre(2, 20, 200, 3, 30, 300));
}

TEST(Reference, ConvLiterals) {
  EXPECT_THAT(
      reference_of(Conv::op(), "mb1ic1oc1ih3kh2", {{1, 2, 3, 4, 5, 6, 7, 8, 9}, {1, 0, 0, -2}})
          .values,
      ElementsAre(-9, -10, -12, -13));
  EXPECT_THAT(
      reference_of(Conv::op(), "mb1ic1oc1iw5kw2sw2dw1pw1", {{1, 2, 3, 4, 5}, {10, 1}}).values,
      ElementsAre(2, 24, 40));
  EXPECT_THAT(
      reference_of(Conv::op(), "g2mb1ic2oc2iw2kw2", {{1, 2, 3, 4}, {1, 10, 100, 1000}}).values,
      ElementsAre(31, 4200));
}

TEST(Reference, DeconvLiterals) {
  EXPECT_THAT(reference_of(Deconv::op(), "mb1ic1oc1iw2kw3sw2", {{1, 2}, {1, 10, 100}}).values,
              ElementsAre(1, 10, 102, 20, 200));
  EXPECT_THAT(
      reference_of(Deconv::op(), "mb1ic1oc1iw2kw1sw2,outpad=1,bias", {{1, 2}, {3}, {0.5}}).values,
      ElementsAre(3.5, 0.5, 6.5, 0.5));
}

TEST(Reference, Int8PadsWithTheZeroPointAndSaturates) {
  const Quantization q{.input_zero = 100, .output_zero = 10, .lowest = 0, .highest = 255};
  EXPECT_THAT(reference_of(Conv::op(), "mb1ic1oc2iw1kw3pw1,bias",
                           {{102}, {9, 3, 9, 9, 127, 9}, {1, 400}, {0.25, 0.5}, {1, 1}}, kInt8, q)
                  .values,
              ElementsAre(11.75, 255));
}

TEST(Limit, FollowsTheFormulas) {
  const std::vector<Values> operands{{3, 0, 1}, {1, 5, -4}, {2}};
  const double magnitude = std::sqrt(1 + 9 + 16 + 4);
  const auto sigma = [&](const Arithmetic& arithmetic) {
    return reference_of(MatMul::op(), "1x3:3x1,bias", operands, {.arithmetic = arithmetic})
               .sigmas[0] /
           magnitude;
  };
  EXPECT_NEAR(sigma({}) * 0x1p24, 1 + std::sqrt(3), 1e-6);
  EXPECT_NEAR(sigma({.truncating = true}) * 0x1p24, 4 + std::sqrt(3), 1e-6);
  EXPECT_NEAR(sigma({.operands = tf32}) * 0x1p11, 1, 1e-3);

  const Quantization q{.output_zero = 8, .lowest = 0, .highest = 255};
  const auto int8 = reference_of(MatMul::op(), "1x1:1x1", {{10}, {4}, {}, {0.375}, {1}}, kInt8, q);
  EXPECT_NEAR(kLimitInSigmas * int8.sigmas[0], 0.25 + 0x1p-22 * (15 + 8), 1e-7);
}

template <class Shape>
void expect_like_plain_loops(const Problem& problem, const Numerics& numerics, const Probe& probe) {
  const Shape& shape = *static_cast<const Shape*>(problem.shape());
  const Inputs inputs = problem.draw(probe, 0, numerics, Random(5));
  const Quantization& q = inputs.quantization;
  const Expectation expected = problem.reference(probe, inputs, numerics);
  const Operand output = problem.signature(numerics).output;
  const Values x = inputs.tensors[kInput].view().values();
  const Values w = inputs.tensors[kWeights].view().values();
  Values sums(output.size()), squares(output.size()), terms(output.size());
  each_term(shape, [&](Index o, Index i, Index k) {
    const double term = (x[i] - q.input_zero) * (w[k] - q.weight_zero);
    sums[o] += term;
    squares[o] += term * term;
    terms[o] += term != 0 ? 1 : 0;
  });
  ASSERT_EQ(expected.values.size(), sums.size());
  for (Index o = 0; o < output.size(); ++o) {
    const Index channel = o % output.dims.back();
    const double bias = shape.epilogue.bias ? inputs.tensors[kBias][channel] : 0;
    const double sum = sums[o] + bias;
    if (numerics.quantized()) {
      const double steps = sum * inputs.tensors[kMultiplier][channel] + q.output_zero;
      ASSERT_DOUBLE_EQ(expected.values[o], std::clamp<double>(steps, q.lowest, q.highest))
          << problem.text();
      continue;
    }
    ASSERT_NEAR(expected.values[o], shape.epilogue.activate(sum), 1e-12) << problem.text();
    const double growth = 1 + std::sqrt(terms[o] + (bias != 0 ? 1 : 0));
    ASSERT_FLOAT_EQ(expected.sigmas[o],
                    0x1p-24 * growth * std::sqrt(sum * sum + squares[o] + bias * bias))
        << problem.text();
  }
}

template <class OpType>
void expect_sweep_like_plain_loops() {
  for (const std::string& text : OpType::op().edges(0)) {
    const auto problem = parse_problem(OpType::op(), text);
    using Shape = typename OpType::Shape;
    expect_like_plain_loops<Shape>(*problem, {}, {"sparse"});
    expect_like_plain_loops<Shape>(*problem, {f16, f16, f16}, {"normal"});
    expect_like_plain_loops<Shape>(*problem, {s8, u8, s8, {}, true}, {"normal"});
    if (testing::Test::HasFailure()) return;
  }
}

TEST(Reference, MatMulAgreesWithPlainLoops) { expect_sweep_like_plain_loops<MatMul>(); }
TEST(Reference, ConvAgreesWithPlainLoops) { expect_sweep_like_plain_loops<Conv>(); }
TEST(Reference, DeconvAgreesWithPlainLoops) { expect_sweep_like_plain_loops<Deconv>(); }

}  // namespace
}  // namespace kg
