// Our CUDA kernels and the CUDA device, compiled for the emulator.
#include <gmock/gmock.h>

#include <kernelgate/cuda.h>
#include <kernelgate/reference_device.h>

#include "accuracy/check/checker.h"
#include "cuda/own/tiling.h"
#include "kernels/core/forwarding_device.h"

namespace kg {
namespace {

// The emulator takes about a millisecond for a block, and a microsecond for 1,000 operations.
bool is_affordable(const Problem& problem) {
  const std::vector<Index> dims = problem.signature({}).output.dims;
  return problem.operations() < 2e7 && (dims.size() < 3 || dims.front() < 1000);
}

// Returns a digest of the outputs.
std::uint64_t expect_right(const AnyVariant& variant, const Problem& problem, int choice = 0) {
  const Candidate candidate{&variant, choice};
  const Checked checked = check(problem, {&candidate, 1}, {.stands_alone = false}).front();
  for (Failure failure : checked.failures) {
    failure.problem = problem.text();
    ADD_FAILURE() << variant.name << ", choice " << choice << ": " << failure.text();
  }
  return checked.outputs;
}

class EmulatedEdges : public testing::TestWithParam<const char*> {};

// The two formats share all their indexing, so they take the shapes in turn.
TEST_P(EmulatedEdges, Pass) {
  const std::array variants{&find_variant(GetParam(), "f16_cuda"),
                            &find_variant(GetParam(), "bf16_cuda")};
  const Op& op = *variants[0]->op;
  const std::vector<std::string> edges = op.edges(0);
  std::size_t checked = 0;
  for (const std::string& text : edges) {
    const auto problem = parse_problem(op, text);
    const AnyVariant& variant = *variants.at(checked % 2);
    if (!is_affordable(*problem) || !variant.declines(*problem).empty()) continue;
    expect_right(variant, *problem);
    ++checked;
  }
  EXPECT_GE(10 * checked, 9 * edges.size());
}

INSTANTIATE_TEST_SUITE_P(Cuda, EmulatedEdges,
                         testing::Values("matmul", "conv", "deconv", "pool", "attention", "softmax",
                                         "layer_norm", "rms_norm", "relu", "sigmoid", "tanh",
                                         "silu", "gelu", "gelu_tanh", "add", "multiply", "permute"),
                         [](const auto& test) { return test.param; });

TEST(EmulatedGemm, EveryTileGivesTheSameBits) {
  for (const auto& [op, text] : std::vector<std::pair<const char*, const char*>>{
           {"matmul", "130x200:200x135,bias"},
           {"matmul", "3x1100:1100x20"},
           {"conv", "mb2ic3ih20oc16kh7sh2ph3,bias,relu"},
           {"conv", "g8mb1ic32ih9oc32kh3ph1"},
           {"deconv", "mb1ic21ih3oc21kh8sh4ph2,bias"},
           {"deconv", "mb1ic16ih6oc64kh3sh2ph1dh1"}}) {
    const AnyVariant& variant = find_variant(op, "f16_cuda");
    const auto problem = parse_problem(*variant.op, text);
    const std::uint64_t first = expect_right(variant, *problem);
    for (int choice = 1; choice < std::ssize(gpu::kTiles); ++choice)
      EXPECT_EQ(expect_right(variant, *problem, choice), first) << text;
  }
}

TEST(EmulatedKernels, PathsThatNoEdgeTakesAreRight) {
  for (const auto& [op, text] : std::vector<std::pair<const char*, const char*>>{
           {"attention", "1x2x130x128:1x1x70x128,causal"},
           {"attention", "1x1x65x200:1x1x66x200,mask"},
           {"conv", "g12mb1ic12ih9oc12kh7ph3,bias"},
           {"conv", "g16mb1ic16ih9oc16kh5ph2"},
           {"deconv", "g16mb2ic16ih7oc16kh4sh2ph1"},
           {"layer_norm", "1400x768"},
           {"permute", "3x70x130,order=0x2x1"}}) {
    const AnyVariant& variant = find_variant(op, "bf16_cuda");
    expect_right(variant, *parse_problem(*variant.op, text));
  }
}

gpu::Stencil stencil_of(const Op& op, const char* text) {
  const auto problem = parse_problem(op, text);
  const auto& shape = *static_cast<const ConvShape*>(problem->shape());
  return gpu::plan_stencil(shape, std::vector<std::uint16_t>(gpu::weight_count(shape)));
}

TEST(Stencil, PhasesShareAPanelWithoutWaste) {
  const gpu::Stencil stencil = stencil_of(Deconv::op(), "mb1ic64ih64oc3kh4sh2ph1");
  ASSERT_EQ(stencil.panels.size(), 1);
  EXPECT_EQ(stencil.panels[0].columns, 4 * 3);
  EXPECT_EQ(stencil.panels[0].chunks, 4 * 8);
  EXPECT_EQ(stencil.grid.rows, 65 * 65);
  EXPECT_THAT(stencil.weights, testing::Not(testing::Contains(gpu::kUnread)));
}

TEST(Stencil, FewChannelsAreFoldedAlongTheRow) {
  EXPECT_EQ(stencil_of(Conv::op(), "mb1ic3ih224oc64kh7sh2ph3").panels.at(0).chunks, 7 * 3);
}

TEST(Tiling, OnlySmallDeepProductsAreSplit) {
  const auto splits = [](const char* text) {
    return gpu::tilings_of(stencil_of(Conv::op(), text)).front().splits;
  };
  EXPECT_EQ(splits("mb1ic512ih7oc512kh3ph1"), 16);
  EXPECT_EQ(splits("mb32ic512ih7oc512kh3ph1"), 1);
}

class CountingDevice final : public ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;
  void multiply(const double* a, const double* b, double* c, Index m, Index n, Index k) override {
    ++products;
    ForwardingDevice::multiply(a, b, c, m, n, k);
  }
  int products = 0;
};

TEST(EmulatedReference, LargeOnesRunOnTheGpuAndAgreeWithTheCpu) {
  const auto trial_of = [](const char* text) {
    const auto problem = parse_problem(MatMul::op(), text);
    return make_test_vector(MatMul::op(), *problem, {}, {"normal"}, 0, 0).expected.front();
  };
  const char* large = "701x650:650x603,bias";
  const Expectation on_cpu = trial_of(large);
  CountingDevice gpu(cuda_device());
  const ReferenceDevice use(gpu);
  trial_of("64x64:64x64");
  EXPECT_EQ(gpu.products, 0);
  const Expectation on_gpu = trial_of(large);
  EXPECT_GT(gpu.products, 0);
  EXPECT_THAT(on_gpu.values, testing::Pointwise(testing::DoubleNear(1e-11), on_cpu.values));
  EXPECT_THAT(on_gpu.sigmas, testing::Pointwise(testing::FloatEq(), on_cpu.sigmas));
}

}  // namespace
}  // namespace kg
