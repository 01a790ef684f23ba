// Indices, several outputs, in-out operands, padded rows, types of single operands, and blocks.
#include <gmock/gmock.h>

#include <kernelgate/kernelgate.h>

#include "accuracy/check/checker.h"
#include "accuracy/check/judge.h"
#include "accuracy/check/snr.h"
#include "accuracy/zoo/zoo.h"
#include "kernels/core/stored_inputs.h"
#include "kernels/core/user_inputs.h"

namespace kg {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using zoo::first_failure;
using zoo::why_missed;

Checked checked(const AnyVariant& variant, const char* text) {
  const Candidate candidate{&variant};
  return check(*parse_problem(*variant.op, text), {&candidate, 1}, {.stands_alone = false}).front();
}

auto says(const char* text) { return Contains(Field(&Failure::message, HasSubstr(text))); }

// `row_of` gives the row of the table for an index.
AnyVariant gather(const std::function<Index(std::int32_t)>& row_of) {
  return erase_types(Variant<Gather, float>{
      .name = "v", .supports = padded_rows, .run = [row_of](auto& x, Context&) {
        for (Index i = 0; i < x.shape.count; ++i)
          std::copy_n(x.table + row_of(x.indices[i]) * x.shape.columns, x.shape.columns,
                      x.y + i * x.row_stride("y"));
      }});
}

TEST(Indices, ACorrectGatherPassesEveryGuard) {
  EXPECT_EQ(first_failure(gather([](std::int32_t index) { return index; }), 0), "");
}

TEST(Indices, ThoseCutToSixteenBitsAreCaught) {
  EXPECT_EQ(why_missed({gather([](std::int32_t index) { return index % 65536; })}, 0), "");
}

TEST(Indices, AGatherThatRemembersThemIsCaught) {
  const AnyVariant variant = erase_types(Variant<Gather, float>{
      .name = "v", .prepare = [](auto& constants, Context&) {
        return [table = constants.table,
                kept = std::make_shared<std::vector<std::int32_t>>()](auto& x) {
          if (kept->empty()) kept->assign(x.indices, x.indices + x.shape.count);
          for (Index i = 0; i < x.shape.count; ++i)
            std::copy_n(table + (*kept)[i] * x.shape.columns, x.shape.columns,
                        x.y + i * x.shape.columns);
        };
      }});
  EXPECT_EQ(why_missed({variant, FailureKind::stale_state}, 0), "");
}

enum class NormFault : std::uint8_t {
  none,
  leaves_sum,
  reads_after_writing,
  ignores_strides,
  takes_one_stride,
  writes_between_rows
};

void add_and_normalise(const Variant<AddRmsNorm, float>::Args& args, Index row, NormFault fault) {
  const Index columns = args.shape.columns;
  const auto start = [&](const char* operand) {
    if (fault == NormFault::ignores_strides) return row * columns;
    return row * args.row_stride(fault == NormFault::takes_one_stride ? "x" : operand);
  };
  const float* x = args.x + start("x");
  const float* residual = args.residual + start("residual");
  float* stored_sums = args.sum + start("sum");
  float* y = args.y + start("y");
  std::vector<float> sums(columns);
  double squares = 0;
  for (Index c = 0; c < columns; ++c) {
    sums[c] = x[c] + residual[c];
    squares += double{sums[c]} * sums[c];
    if (fault != NormFault::leaves_sum) stored_sums[c] = sums[c];
    if (fault == NormFault::reads_after_writing) sums[c] = x[c] + residual[c];
  }
  const double scale = 1 / std::sqrt(squares / static_cast<double>(columns) + args.shape.epsilon);
  for (Index c = 0; c < columns; ++c) y[c] = static_cast<float>(sums[c] * scale * args.gamma[c]);
  if (fault == NormFault::writes_between_rows && row > 0) stored_sums[-1] = 0;
}

AnyVariant add_rms_norm(NormFault fault) {
  return erase_types(Variant<AddRmsNorm, float>{
      .name = "v", .supports = in_place | padded_rows, .run = [fault](auto& x, Context&) {
        for (Index row = 0; row < x.shape.rows; ++row) add_and_normalise(x, row, fault);
      }});
}

TEST(SeveralOutputs, ACorrectKernelPassesInPlaceAndApart) {
  for (const std::uint64_t seed : {0, 1})
    EXPECT_EQ(first_failure(add_rms_norm(NormFault::none), seed), "");
}

TEST(SeveralOutputs, EachIsJudgedAndHasFiguresOfItsOwn) {
  EXPECT_THAT(checked(add_rms_norm(NormFault::leaves_sum), "3x40").failures, says("sum["));
  EXPECT_THAT(checked(add_rms_norm(NormFault::leaves_sum), "3x40,inplace").failures, says("sum["));
  EXPECT_THAT(checked(add_rms_norm(NormFault::none), "3x40").figures,
              testing::IsSupersetOf(
                  {Field(&ErrorStats::probe, "normal"), Field(&ErrorStats::probe, "normal.sum")}));
}

TEST(InPlace, AKernelThatIsRightOnlyApartIsCaught) {
  const AnyVariant variant = add_rms_norm(NormFault::reads_after_writing);
  EXPECT_THAT(checked(variant, "3x40").failures, testing::IsEmpty());
  EXPECT_EQ(why_missed({variant}, 0), "");
}

TEST(PaddedRows, TheSweepCatchesIgnoredStridesAndWritesBetweenRows) {
  EXPECT_EQ(why_missed({add_rms_norm(NormFault::ignores_strides), FailureKind::non_finite}, 0), "");
  EXPECT_EQ(why_missed({add_rms_norm(NormFault::takes_one_stride), FailureKind::non_finite}, 0),
            "");
  for (const char* text : {"3x40,row_pad=2", "3x40,inplace,row_pad=2"})
    EXPECT_THAT(checked(add_rms_norm(NormFault::writes_between_rows), text).failures,
                says("between the rows of sum"));
}

TEST(PaddedRows, AMaximumThatTakesInThePaddingIsCaught) {
  const auto softmax = [](Index excess) {
    return erase_types(Variant<Softmax, float>{
        .name = "v", .supports = padded_rows, .run = [excess](auto& x, Context&) {
          const Index columns = x.shape.columns;
          for (Index row = 0; row < x.shape.rows; ++row) {
            const std::span logits(x.x + row * x.row_stride("x"),
                                   columns + (row == 0 ? excess : 0));
            double highest = -HUGE_VAL;
            for (const float logit : logits) highest = std::fmax(highest, logit);
            double sum = 0;
            for (const float logit : logits.first(columns)) sum += std::exp(logit - highest);
            for (Index c = 0; c < columns; ++c)
              x.y[row * x.row_stride("y") + c] =
                  static_cast<float>(std::exp(logits[c] - highest) / sum);
          }
        }});
  };
  EXPECT_THAT(checked(softmax(0), "3x40,row_pad=1").failures, testing::IsEmpty());
  EXPECT_THAT(checked(softmax(1), "3x40,row_pad=1").failures, says("elements wrong"));
}

TEST(InPlace, OperandsOfDifferentTypesAreDeclined) {
  AnyVariant variant = add_rms_norm(NormFault::none);
  variant.numerics.operand_types = {{"sum", f16}};
  EXPECT_EQ(variant.declines(*parse_problem(*variant.op, "3x40")), "");
  EXPECT_THAT(variant.declines(*parse_problem(*variant.op, "3x40,inplace")),
              HasSubstr("the type of residual"));
}

// A matmul on `[n, k]` weights, with `weight(args, position)` as their values.
template <class Weights>
Variant<MatMul, float, Weights> matmul_with(auto weight) {
  return {.name = "v",
          .supports = transposes,
          .rejects =
              [](auto& shape) {
                return shape.transpose_b && !shape.transpose_a ? nullptr : "B is [n, k]";
              },
          .run =
              [weight](auto& x, Context&) {
                const auto& [m, n, k] = std::tie(x.shape.m, x.shape.n, x.shape.k);
                for (Index i = 0; i < m * n; ++i) {
                  x.c[i] = 0;
                  for (Index p = 0; p < k; ++p)
                    x.c[i] += x.a[i / n * k + p] * weight(x, i % n * k + p);
                }
              }};
}

TEST(OperandTypes, ThePrecisionIsNamedAfterNarrowerWeights) {
  const AnyVariant variant = erase_types(matmul_with<BFloat16>(
      [](auto& x, Index i) { return static_cast<float>(to_double(x.b[i])); }));
  EXPECT_EQ(variant.numerics.precision(), "bf16");
  EXPECT_EQ(first_failure(variant, 0), "");
}

TEST(OperandTypes, OneOperandMayHaveATypeOfItsOwn) {
  auto variant = matmul_with<float>([](auto& x, Index i) {
    return static_cast<float>(to_double(x.template operand<const Half>("b")[i]));
  });
  EXPECT_THAT(checked(erase_types(variant), "3x40:40x5,tb").failures, says("b is f32, not f16"));
  variant.types = {{"b", f16}};
  EXPECT_EQ(first_failure(erase_types(variant), 0), "");
  variant.types = {{"weights", f16}};
  EXPECT_THAT(checked(erase_types(variant), "3x40:40x5,tb").failures, says("no such operand"));
}

// Four signed bytes, and the power of two that they count.
constexpr BlockFormat kPowers{
    .name = "powers",
    .elements = 4,
    .bytes = 5,
    .encode =
        [](std::span<const float> values, std::span<std::byte> block) {
          int exponent = 0;
          std::frexp(
              std::abs(std::ranges::max(values, {}, [](float value) { return std::abs(value); })),
              &exponent);
          exponent = std::max(exponent - 6, -100);
          block[4] = static_cast<std::byte>(exponent);
          for (std::size_t i = 0; i < 4; ++i)
            block[i] = static_cast<std::byte>(std::lround(std::ldexp(values[i], -exponent)));
        },
    .decode =
        [](std::span<const std::byte> block, std::span<float> values) {
          for (std::size_t i = 0; i < 4; ++i)
            values[i] = std::ldexp(static_cast<float>(static_cast<std::int8_t>(block[i])),
                                   static_cast<std::int8_t>(block[4]));
        }};

// It reads element `i ^ swap` of each block as element i.
AnyVariant block_matmul(Index swap) {
  return erase_types(matmul_with<Blocks<kPowers>>([swap](auto& x, Index i) {
    std::array<float, 4> values{};
    kPowers.decode(x.b[i / 4].bytes, values);
    return values.at((i % 4) ^ swap);
  }));
}

TEST(Blocks, TheLimitIsOnDecodedWeightsAndTheNoiseOnTheOriginalOnes) {
  const AnyVariant variant = block_matmul(0);
  EXPECT_EQ(variant.numerics.precision(), "powers");
  for (const char* text : {"1x4:4x1,tb", "3x256:256x9,tb", "2x8192:8192x2,tb"})
    EXPECT_THAT(checked(variant, text).failures, testing::IsEmpty()) << text;
  EXPECT_THAT(checked(block_matmul(1), "3x256:256x9,tb").failures, says("elements wrong"));
  EXPECT_THAT(variant.declines(*parse_problem(MatMul::op(), "3x6:6x9,tb")),
              HasSubstr("whole blocks of 4"));

  const auto problem = parse_problem(MatMul::op(), "16x256:256x16,tb");
  // Seven bits or so, at 6 dB each.
  EXPECT_NEAR(NoiseMeter(*problem, {}).snr_db({&variant}), 40, 5);
}

TEST(Blocks, AKernelThatFlushesTinyScalesIsCaught) {
  const AnyVariant variant = erase_types(matmul_with<Blocks<kPowers>>([](auto& x, Index i) {
    std::array<float, 4> values{};
    const auto& bytes = x.b[i / 4].bytes;
    // Below the smallest normal number of fp16.
    if (static_cast<std::int8_t>(bytes[4]) >= -14) kPowers.decode(bytes, values);
    return values.at(i % 4);
  }));
  EXPECT_THAT(checked(variant, "3x16:16x9,tb").failures, Contains(Field(&Failure::probe, "tiny")));
}

TEST(Blocks, WeightsThatAreNotFiniteNeverReachTheEncoder) {
  const auto problem = with_user_inputs(parse_problem(MatMul::op(), "1x4:4x1,tb"),
                                        {{"b", {.dims = {4}, .values = {1, 2, HUGE_VAL, 4}}}});
  EXPECT_THAT(
      [&] { ordinary_inputs(*problem, block_matmul(0).numerics, Random(0)); },
      testing::ThrowsMessage<InputError>(HasSubstr("b has values that powers cannot hold")));
}

TEST(Objection, AnOpMayAcceptSeveralAnswers) {
  Expectation either{
      .values = {1}, .sigmas = {}, .positions = {}, .checksum = {}, .shift = {}, .objection = {}};
  either.objection = [](TensorView output) {
    return std::abs(output[0]) == 1 ? "" : "is no root of 1";
  };
  const auto failures_of = [&](double value) {
    return judge(Encoding{}.encode({&value, 1}).view(), either, {"y", f32, {1}}, {}).failures;
  };
  EXPECT_THAT(failures_of(-1), testing::IsEmpty());
  EXPECT_THAT(failures_of(2), says("y: is no root of 1"));
}

// A running total: `state` is read and written, and `y` is the elements of it that `picks` names.
constexpr OpDefinition kAccumulate{
    .name = "accumulate",
    .sizes = "length x picks",
    .operands = [](const Sizes& s) -> Signature {
      return {.inputs = {{.name = "x", .dims = {s[0]}},
                         {.name = "state", .dims = {s[0]}},
                         {.name = "picks",
                          .dims = {s[1]},
                          .role = Operand::Role::index,
                          .index_end = s[0]}},
              .output = {.name = "y", .dims = {s[1]}},
              .more_outputs = {{.name = "next", .dims = {s[0]}, .aliases = "state"}}};
    },
    .reference =
        [](const Sizes& s, const Reals& in, std::span<double> out) {
          const std::span next = out.subspan(s[1]);
          std::ranges::transform(in[0], in[1], next.begin(), std::plus());
          for (Index i = 0; i < s[1]; ++i) out[i] = next[static_cast<Index>(in[2][i])];
        }};

// The sum of the rows of a table that the indices name.
constexpr OpDefinition kBag{.name = "bag",
                            .sizes = "rows x columns x count",
                            .operands = [](const Sizes& s) -> Signature {
                              return {.inputs = {{.name = "table", .dims = {s[0], s[1]}},
                                                 {.name = "rows",
                                                  .dims = {s[2]},
                                                  .role = Operand::Role::index,
                                                  .index_end = s[0]}},
                                      .output = {.name = "y", .dims = {s[1]}}};
                            },
                            .reference =
                                [](const Sizes& s, const Reals& in, std::span<double> y) {
                                  for (const double row : in[1]) {
                                    for (Index c = 0; c < s[1]; ++c)
                                      y[c] += in[0][static_cast<Index>(row) * s[1] + c];
                                  }
                                }};

TEST(CustomOp, AllowsForEqualTermsFromIndicesThatRepeat) {
  const auto bag = [](Format sums) {
    return erase_types(Variant<CustomOp<kBag>, float>{
        .name = "v", .run = [sums](auto& x, Context&) {
          for (Index c = 0; c < x.shape[1]; ++c) {
            double sum = 0;
            for (Index i = 0; i < x.shape[2]; ++i)
              sum = round_to(sums, sum + x.input(0)[x.indices(1)[i] * x.shape[1] + c]);
            x.output[c] = static_cast<float>(sum);
          }
        }});
  };
  EXPECT_EQ(first_failure(bag(f32), 0), "");
  for (const char* text : {"1x8x512", "2x3x127", "16x64x512", "1000x64x4096"}) {
    EXPECT_THAT(checked(bag(f32), text).failures, testing::IsEmpty()) << text;
    EXPECT_THAT(checked(bag(tf32), text).failures, says("elements wrong")) << text;
  }
}

TEST(CustomOp, TakesIndicesAndSeveralOutputsInPlace) {
  const auto accumulate = [](float gain) {
    return erase_types(
        Variant<CustomOp<kAccumulate>, float>{.name = "v", .run = [gain](auto& x, Context&) {
                                                float* state = x.more_output(0);
                                                for (Index i = 0; i < x.shape[0]; ++i)
                                                  state[i] += x.input(0)[i];
                                                for (Index i = 0; i < x.shape[1]; ++i)
                                                  x.output[i] = state[x.indices(2)[i]];
                                                state[0] *= gain;
                                              }});
  };
  EXPECT_EQ(first_failure(accumulate(1), 0), "");
  EXPECT_THAT(first_failure(accumulate(1.001F), 0), HasSubstr("next[0]"));
}

}  // namespace
}  // namespace kg
