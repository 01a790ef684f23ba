#include <kernelgate/testing/kernel_case.h>

#include <gmock/gmock.h>

#include "base/scratch_folder.h"
#include "kernels/core/npy.h"
#include "kernels/dot/plain_loops.h"

namespace kg {
namespace {

using testing::HasSubstr;

void multiply(const Variant<MatMul, float>::Args& x, float gain) {
  std::fill_n(x.c, x.shape.m * x.shape.n, 0.0F);
  each_term(x.shape, [&](Index o, Index a, Index b) { x.c[o] += gain * x.a[a] * x.b[b]; });
}

const Registration kPlain =
    Variant<MatMul, float>{.name = "f32_plain", .run = [](auto& x, auto&) { multiply(x, 1); }};
const Registration kRough =
    Variant<MatMul, float>{.name = "f32_rough", .run = [](auto& x, auto&) { multiply(x, 1.001F); }};
const Registration kLazy = Variant<MatMul, float>{.name = "f32_lazy", .run = [](auto&, auto&) {}};
const Registration kOverrun =
    Variant<MatMul, float>{.name = "f32_overrun", .run = [](auto& x, auto&) {
                             multiply(x, 1);
                             x.c[x.shape.m * x.shape.n] = 0;
                           }};

Variant<Deconv, std::int8_t> deconv(const char* name, bool clamps) {
  return {
      .name = name, .supports = bias | clamp, .run = [clamps](auto& x, auto&) {
        const ConvShape& s = x.shape;
        std::vector<int> sums(s.batch * s.h.out * s.w.out * s.out_channels);
        each_term(
            s, [&](Index o, Index i, Index k) { sums[o] += (x.x[i] - x.q.input_zero) * x.w[k]; });
        for (Index o = 0; o < std::ssize(sums); ++o) {
          const Index c = o % s.out_channels;
          const auto steps = std::lround(static_cast<float>(sums[o] + x.bias[c]) * x.multiplier[c]);
          x.y[o] = static_cast<std::int8_t>(
              std::clamp<Index>(steps + x.q.output_zero, clamps ? x.q.lowest : -128, x.q.highest));
        }
      }};
}
const Registration kDeconv = deconv("int8_plain", true);
const Registration kUnclamped = deconv("int8_unclamped", false);

KernelCase product_on(const char* variant) {
  return KernelCase("matmul", "1x2:2x2").variant(variant).input("a", {1, 2}).input(1, {3, 4, 5, 6});
}

std::string failure_of(const KernelCase& test) {
  const testing::AssertionResult result = test.run();
  return result ? "passed" : result.message();
}

// The expected values were worked out in exact fractions, from the op's definition.
TEST(KernelCase, Int8DeconvolutionUnderEachPaddingMode) {
  const std::vector<std::tuple<std::string, Index, std::vector<double>>> modes{
      {",valid", 5, {-122, 6,   32,   -14, 49,   -127, -3, 5,    8,   84,   127, -123, -71,
                     123,  -64, 43,   34,  -45,  10,   1,  127,  127, -127, 10,  67,   127,
                     49,   1,   -15,  17,  -127, 127,  89, -127, 20,  0,    5,   2,    6,
                     0,    13,  -127, 127, 4,    -54,  65, 4,    0,   7,    -1}},
      {",same", 4, {-122, 6,   32,   -14, 49, -127, -3, 5, 127,  -123, -71, 123,  -64, 43, 34, -45,
                    127,  127, -127, 10,  67, 127,  49, 1, -127, 127,  89,  -127, 20,  0,  5,  2}},
      {"ph1", 3, {-71, 123, -64, 43, 34, -45, -127, 10, 67, 127, 49, 1, 89, -127, 20, 0, 5, 2}},
      {"ph1,outpad=1", 4, {-71, 123, -64, 43,  34,  -45, 10,   1,  -127, 10, 67,
                           127, 49,  1,   -15, 17,  89,  -127, 20, 0,    5,  2,
                           6,   0,   127, 4,   -54, 65,  4,    0,  7,    -1}}};
  KernelCase test("deconv", "");
  test.input("x", Values(s8, {1, 2, 2, 1}, {-128, 40, 127, -7}).quantized(0.5, -5))
      .input("w", Values(s8, {2, 3, 3, 1},
                         {100, -20, 3, -127, 60, 8, 5, 90, -44, -3, 7, 120, 64, -64, 1, -90, 2, 30})
                      .quantized({1.0 / 64, 3.0 / 128}))
      .input("bias", Values(s32, {2}, {300, -200}))
      .clamp(-127, 127);
  for (const auto& [padding, size, y] : modes) {
    test.shape("mb1ic1ih2oc2kh3sh2" + padding + ",bias")
        .expect("y", Values(s8, {1, size, size, 2}, y).quantized(0.75, 3));
    EXPECT_TRUE(test.variant("int8_plain").run());
    EXPECT_TRUE(KernelCase(test).tolerance(exactly()).run());
    EXPECT_THAT(failure_of(test.variant("int8_unclamped")), HasSubstr("is -128, expected -127"));
  }
  EXPECT_THAT(failure_of(test.output_scaling(0.75, 4)),
              HasSubstr("y has scale 0.75 and zero point 4; expected 0.75 and 3"));
}

TEST(KernelCase, TheDerivedLimitHoldsBothTheKernelAndTheExpectedValues) {
  EXPECT_TRUE(product_on("f32_plain").expect(0, {13, 16}).run());
  EXPECT_THAT(failure_of(product_on("f32_rough")), HasSubstr("the output against the fp64"));
  EXPECT_THAT(failure_of(product_on("f32_plain").expect("c", {13, 17})),
              HasSubstr("the expected values against the fp64 reference: 1 of 2"));
  EXPECT_THAT(failure_of(product_on("f32_overrun")), HasSubstr("past the end of c"));
}

TEST(KernelCase, FixedTolerancesHaveNoHoles) {
  EXPECT_TRUE(product_on("f32_rough").tolerance("mnn").run());
  EXPECT_TRUE(product_on("f32_rough").tolerance(within_percent()).run());
  EXPECT_FALSE(product_on("f32_rough").tolerance(relative_to_largest(5e-4)).run());
  EXPECT_TRUE(product_on("f32_rough").tolerance(tolerance_bits(14)).run());
  EXPECT_FALSE(product_on("f32_rough").tolerance(tolerance_bits(13)).run());
  for (const char* name : kToleranceNames) {
    EXPECT_TRUE(product_on("f32_plain").tolerance(name).run());
    EXPECT_THAT(failure_of(product_on("f32_lazy").tolerance(name)), HasSubstr("nan, expected 13"));
  }
}

TEST(KernelCase, ComparesWithAnotherVariantOrRunsABackEnd) {
  EXPECT_TRUE(product_on("f32_rough").against("f32_plain").tolerance(allclose(2e-3)).run());
  EXPECT_FALSE(product_on("f32_rough").against("f32_plain").tolerance("Tengine").run());
  EXPECT_FALSE(product_on("f32_plain").against("f32_rough").run());
  EXPECT_TRUE(KernelCase("matmul", "9x33:33x5").backend("plain").run());
  EXPECT_THAT(failure_of(KernelCase("matmul", "9x33:33x5").backend("cpu")),
              testing::AllOf(HasSubstr("f32_rough"), HasSubstr("f32_lazy"),
                             testing::Not(HasSubstr("f32_plain"))));
}

TEST(KernelCase, ReadsFilesAndDumpsExpectedBesideActual) {
  const ScratchFolder folder;
  const Tensor a = Tensor::generate(f32, 2, [](Index i) { return static_cast<double>(i + 2); });
  write_npy(folder.path() / "a.npy", a.view(), std::array<Index, 2>{1, 2});
  const auto b = folder.write("b.bin", std::string("\0\0\x80\x3f\0\0\0\x40", 8));
  EXPECT_FALSE(KernelCase("matmul", "1x2:2x1")
                   .variant("f32_plain")
                   .input("a", Values::npy(folder.path() / "a.npy"))
                   .input("b", Values::raw(b, f32, {2, 1}))
                   .expect("c", {9})
                   .dump(folder.path())
                   .run());
  EXPECT_THAT(read_npy(folder.path() / "f32_plain.actual.npy").values, testing::ElementsAre(8));
  EXPECT_THAT(read_npy(folder.path() / "f32_plain.expected.npy").values, testing::ElementsAre(9));
}

TEST(KernelCase, AMistakeInTheCaseFailsIt) {
  const auto plain = [] { return product_on("f32_plain"); };
  const std::vector<std::pair<KernelCase, const char*>> mistakes{
      {product_on("f32_plane"), "no variant matmul/f32_plane; it has f32_lazy"},
      {plain().backend("abacus"), "'abacus' has no matmul variant"},
      {plain().input("z", {1}), "no input 'z'; it has a, b"},
      {plain().input(2, {1}), "no input at position 2"},
      {plain().expect(1, {1}), "one output is 'c'"},
      {plain().expect("c", {13}), "c has 2 elements, not 1"},
      {plain().expect("c", Values(f16, {1, 2}, {13, 16})), "c must be f32, not f16"},
      {plain().input("b", Values(f32, {4}, {3, 4, 5, 6})), "the shape [2, 2], not [4]"},
      {plain().input("a", Values{1, 2}.quantized(0.5)), "has no scale"},
      {plain().input("a", Values::npy("absent.npy")), "absent.npy: cannot read it"},
      {plain().shape("1x2:2x2,bias"), "does not support bias"},
      {plain().tolerance("loose"), "unknown tolerance"},
      {KernelCase("matmul", "1x1:1x1").variant("f32_plain").input("a", {1}), "b was not given"}};
  for (const auto& [test, message] : mistakes) EXPECT_THAT(failure_of(test), HasSubstr(message));
}

}  // namespace
}  // namespace kg
