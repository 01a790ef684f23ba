#include <kernelgate/custom_op.h>

#include <gmock/gmock.h>

#include <numbers>

#include "accuracy/zoo/zoo.h"

namespace kg {
namespace {

constexpr OpDefinition kDot{.name = "dot",
                            .sizes = "rows x columns",
                            .operands = [](const Sizes& s) -> Signature {
                              return {
                                  {{.name = "x", .dims = s},
                                   {.name = "w", .dims = {s[1]}, .role = Operand::Role::constant}},
                                  {.name = "y", .dims = {s[0]}}};
                            },
                            .reference =
                                [](const Sizes& s, const Reals& in, std::span<double> y) {
                                  for (Index i = 0; i < s[0] * s[1]; ++i)
                                    y[i / s[1]] += in[0][i] * in[1][i % s[1]];
                                }};

Signature elementwise(const Sizes& s) {
  return {{{.name = "x", .dims = s}}, {.name = "y", .dims = s}};
}

constexpr OpDefinition kGelu{.name = "gelu",
                             .sizes = "count",
                             .operands = elementwise,
                             .reference = [](const Sizes&, const Reals& in, std::span<double> y) {
                               std::ranges::transform(in[0], y.begin(), [](double x) {
                                 return x / 2 * std::erfc(-x / std::numbers::sqrt2);
                               });
                             }};

constexpr OpDefinition kLog{.name = "log",
                            .sizes = "count",
                            .operands = elementwise,
                            .reference =
                                [](const Sizes&, const Reals& in, std::span<double> y) {
                                  std::ranges::transform(in[0], y.begin(),
                                                         [](double x) { return std::log(x); });
                                },
                            .domain = [](std::size_t, double draw) { return std::abs(draw); }};

template <class Term>
AnyVariant dot(Term term) {
  return erase_types(Variant<CustomOp<kDot>, float>{
      .name = "v", .run = [term](auto& x, auto&) {
        for (Index row = 0; row < x.shape[0]; ++row) {
          x.output[row] = 0;
          for (Index i = 0; i < x.shape[1]; ++i)
            x.output[row] += term(x.input(0)[row * x.shape[1] + i], x.constant(1)[i], i);
        }
      }});
}

template <const OpDefinition& kOp, class Function>
AnyVariant map(Function function) {
  return erase_types(Variant<CustomOp<kOp>, float>{
      .name = "v", .run = [function](auto& x, auto&) {
        std::transform(x.input(0), x.input(0) + x.shape[0], x.output, function);
      }});
}

TEST(CustomOp, TheGenericLimitPassesCorrectKernels) {
  const std::array correct{
      dot([](float x, float w, Index) { return x * w; }),
      // The sum cancels for negative inputs.
      map<kGelu>([](float x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2_v<float>)); }),
      map<kLog>([](float x) { return std::log2(x) * std::numbers::ln2_v<float>; })};
  for (const AnyVariant& variant : correct) {
    for (const std::uint64_t seed : {0, 1, 2}) EXPECT_EQ(zoo::first_failure(variant, seed), "");
  }
}

TEST(CustomOp, TheGenericLimitCatchesSmallFaults) {
  const std::array faulty{
      dot([](float x, float w, Index) { return static_cast<float>(round_to(tf32, x)) * w; }),
      dot([](float x, float w, Index i) { return i == 1024 ? 0 : x * w; }), map<kGelu>([](float x) {
        return x / 2 * (1 + std::tanh(0.7978846F * (x + 0.044715F * x * x * x)));
      }),
      map<kLog>([](float x) { return std::log2(x) * (std::numbers::ln2_v<float> - 7e-6F); })};
  for (const AnyVariant& variant : faulty) {
    EXPECT_THAT(zoo::first_failure(variant, 0), testing::StartsWith("wrong_value"));
  }
}

constexpr OpDefinition kBadLimit{
    .name = "copy",
    .sizes = "count",
    .operands = elementwise,
    .reference = [](const Sizes&, const Reals& in,
                    std::span<double> y) { std::ranges::copy(in[0], y.begin()); },
    .limit =
        [](const Sizes&, const Reals&, std::span<const double> y, const Arithmetic&,
           std::span<double> sigmas) {
          std::ranges::transform(y, sigmas.begin(),
                                 [](double value) { return 1e-7 * std::sqrt(value); });
        }};

TEST(CustomOp, ALimitThatIsNoNumberIsAnError) {
  const auto problem = parse_problem(CustomOp<kBadLimit>::op(), "1");
  EXPECT_THAT([&] { problem->evaluate({{-1}}); },
              testing::ThrowsMessage<std::logic_error>(testing::HasSubstr("the .limit of copy")));
}

}  // namespace
}  // namespace kg
