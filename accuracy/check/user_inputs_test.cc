#include "kernels/core/user_inputs.h"

#include <gmock/gmock.h>

#include <kernelgate/error.h>

#include "accuracy/check/checker.h"
#include "accuracy/zoo/zoo.h"
#include "kernels/dot/plain_loops.h"
#include "kernels/sweep/edge_sweep.h"

namespace kg {
namespace {

std::vector<Failure> failures_on(const Problem& problem, const AnyVariant& variant) {
  const Candidate candidate{&variant};
  return check(problem, {&candidate, 1}, {}).front().failures;
}

// Equal terms round alike, and then cancel: nothing like the gate's own data.
std::unique_ptr<Problem> contrived() {
  constexpr Index kDepth = 20000;
  std::vector<double> a(kDepth, 0.1);
  std::vector<double> b(2 * kDepth, 0.7);
  for (Index p = kDepth / 2; p < kDepth; ++p) b[2 * p] = -0.3;
  return with_user_inputs(parse_problem(MatMul::op(), "1x20000:20000x2"),
                          {{"a", {f64, {kDepth}, a}}, {"B", {f64, {kDepth, 2}, b}}});
}

AnyVariant in_one_chain(float gain) {
  return erase_types(Variant<MatMul, float>{.name = "chain", .run = [gain](auto& x, auto&) {
                                              std::fill_n(x.c, x.shape.m * x.shape.n, 0.0F);
                                              each_term(x.shape, [&](Index o, Index a, Index b) {
                                                x.c[o] += gain * x.a[a] * x.b[b];
                                              });
                                            }});
}

TEST(GivenTensors, AreHeldToTheWorstCaseLimit) {
  const auto problem = contrived();
  EXPECT_THAT(failures_on(*problem, in_one_chain(1)), testing::IsEmpty());
  EXPECT_THAT(failures_on(*problem, in_one_chain(1.002F)), testing::SizeIs(1));

  // The usual limit would have raised a false alarm.
  TestVector test_vector = make_test_vector(MatMul::op(), *problem, {}, user_inputs_probe(), 0, 0);
  test_vector.expected = problem->references({"normal"}, test_vector.inputs, {});
  const AnyVariant correct = in_one_chain(1);
  Stage stage(correct, *problem, test_vector.inputs, {});
  stage.run();
  EXPECT_THAT(faults_after_run(stage, test_vector), testing::SizeIs(1));
}

TEST(GivenTensors, SuitEveryCorrectKernelInItsOwnFormat) {
  int checked = 0;
  for (const AnyVariant& variant : zoo::all_kernels().correct) {
    std::vector<SweptShape> shapes = fit_sweep(designed_sweep(*variant.op, 0), variant).shapes;
    std::erase_if(shapes,
                  [](const SweptShape& shape) { return shape.problem->operations() > 1e5; });
    for (std::size_t i = 1; i <= 3; ++i) {
      const std::string shape = shapes.at(i * shapes.size() / 4).problem->text();
      ++checked;
      for (const Failure& failure :
           failures_on(*with_user_inputs(parse_problem(*variant.op, shape), {}), variant))
        ADD_FAILURE() << variant.name << " " << shape << ": " << failure.message;
    }
  }
  EXPECT_GE(checked, std::ssize(zoo::all_kernels().correct));
}

TEST(GivenTensors, MayHaveTheOpsOwnShape) {
  const auto fits = [](std::vector<Index> wanted, const std::vector<Index>& given) {
    try {
      require_dims({"x", f32, std::move(wanted)}, given);
      return true;
    } catch (const InputError&) {
      return false;
    }
  };
  EXPECT_TRUE(fits({24}, {4, 1, 6}));
  EXPECT_TRUE(fits({6, 20}, {2, 3, 4, 5}));
  EXPECT_FALSE(fits({6, 4}, {4, 6}));
  EXPECT_FALSE(fits({6, 4}, {24}));
  EXPECT_FALSE(fits({6}, {6, 0}));
}

TEST(Quantizing, KeepsScalesExactAndLosesOnlyItsSteps) {
  for (const char* shape : {"7x90:90x11,bias", "7x90:90x11,tb"}) {
    const auto problem = parse_problem(MatMul::op(), shape);
    const Reals reals = ordinary_reals(*problem, Random(1));
    const Numerics numerics{u8, s8, u8};
    const Inputs inputs = problem->convert(reals, numerics);
    const Quantization& q = inputs.quantization;
    for (Index c = 0; c < 11; ++c) {
      EXPECT_EQ(inputs.tensors[kMultiplier][c] * q.output_scale,
                q.input_scale * inputs.tensors[kWeightScale][c]);
    }
    const auto truth = problem->reference({}, problem->convert(reals, {}), {}).values;
    const auto steps = problem->reference({}, inputs, numerics).values;
    for (std::size_t i = 0; i < truth.size(); ++i) {
      EXPECT_NEAR(steps[i] - q.output_zero, truth[i] / q.output_scale, 2) << shape;
    }
  }
}

}  // namespace
}  // namespace kg
