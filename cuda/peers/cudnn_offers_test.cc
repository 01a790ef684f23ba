// The real cuDNN's heuristics and plans, for an H100 that is only described to it.
#include "cuda/peers/cudnn_offers.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include "cuda/peers/cudnn_operations.h"
#include "cuda/peers/declarations.h"

namespace kg::cudnn {
namespace {

Gpu h100() {
  return described_gpu(R"({"deviceName": "NVIDIA H100 80GB HBM3", "deviceVer": 900,
    "driverVer": 13000, "oldDriver": false, "isTccDriver": 0, "cudaDeviceId": 0, "pciDeviceId": 0,
    "multiProcessorCount": 132, "warpSize": 32, "supportCoopLaunch": 1,
    "maxSharedMemoryPerBlock": 49152, "maxSharedMemoryPerBlockOptin": 232448,
    "reservedSharedMemoryPerBlock": 1024, "maxRegistersPerSM": 65536, "regsPerBlock": 65536,
    "maxCtasPerSM": 32, "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048,
    "maxBlockSize": [1024, 1024, 64], "maxGridSize": [2147483647, 65535, 65535],
    "totalGlobalMem": 85000000000, "l2CacheSize": 52428800,
    "smClockRateKHz": 1980000, "memClockRateKHz": 2619000})");
}

// `wanted` gives nothing for a shape that the variant does not take.
template <class OpType, class Want, class Serves>
void expect_on_every_edge(Want wanted, Serves serves) {
  const Gpu gpu = h100();
  int asked = 0;
  for (const std::string& text : OpType::op().edges(0)) {
    const auto problem = parse_problem(OpType::op(), text);
    const auto& shape = *static_cast<const typename OpType::Shape*>(problem->shape());
    if (refusal(shape) != nullptr) continue;
    const std::optional<Wanted> operation = wanted(shape);
    if (!operation) continue;
    ++asked;
    Offers offers(*operation, gpu);
    EXPECT_TRUE(serves(offers)) << OpType::op().name << " " << text;
  }
  EXPECT_GT(asked, 0);
}

bool has_a_plan(Offers& offers) { return offers.plan(0) != nullptr; }
bool has_an_offer(Offers& offers) { return offers.count() > 0; }

auto convolutions(Format format, const Arithmetic& arithmetic) {
  return [=](const ConvShape& shape) -> std::optional<Wanted> {
    if (shape.epilogue.bias || shape.epilogue.clamps()) return std::nullopt;
    if (arithmetic.non_finite_spreads && shape.groups == 1) return std::nullopt;
    return wanted_convolution(shape, format, arithmetic);
  };
}

TEST(CudnnOffers, Every16BitConvEdgeHasAPlan) {
  for (const Format format : {f16, bf16}) {
    expect_on_every_edge<Conv>(convolutions(format, {.truncating = true}), has_a_plan);
    expect_on_every_edge<Conv>(convolutions(format, peers::kCudnnGrouped), has_a_plan);
  }
}

TEST(CudnnOffers, EveryFp16DeconvEdgeHasAPlan) {
  expect_on_every_edge<Deconv>(convolutions(f16, {.truncating = true}), has_a_plan);
  expect_on_every_edge<Deconv>(convolutions(f16, peers::kCudnnGrouped), has_a_plan);
}

TEST(CudnnOffers, EveryFp32ConvEdgeHasAPlanWithoutTensorCores) {
  expect_on_every_edge<Conv>(convolutions(f32, {}), has_a_plan);
}

// These engines are offered only where there is a driver, for which the toolkit's stub will do.
// Their plans compile a kernel, which it cannot load.
TEST(CudnnOffers, EveryEdgeOfTheCompiledOpsHasAnOffer) {
  ASSERT_NE(dlopen(KG_CUDA_DRIVER, RTLD_NOW), nullptr) << dlerror();
  expect_on_every_edge<LayerNorm>([](auto& s) { return Wanted{normalization(s, f16, true)}; },
                                  has_an_offer);
  expect_on_every_edge<RmsNorm>([](auto& s) { return Wanted{normalization(s, f16, false)}; },
                                has_an_offer);
  for (const auto mode : {CUDNN_POINTWISE_GELU_FWD, CUDNN_POINTWISE_GELU_APPROX_TANH_FWD}) {
    expect_on_every_edge<Gelu>([mode](auto& s) { return Wanted{activation(s, f16, mode)}; },
                               has_an_offer);
  }
  expect_on_every_edge<Attention>(
      [](auto& s) -> std::optional<Wanted> {
        if (s.causal || s.masked) return std::nullopt;
        return Wanted{attention(s, f16)};
      },
      has_an_offer);
}

TEST(CudnnOffers, KeepingNanWithinAGroupCostsEngines) {
  const auto problem = parse_problem(Conv::op(), "g32mb1ic128ih56oc128kh3ph1");
  const auto& shape = *static_cast<const ConvShape*>(problem->shape());
  const auto count = [&](const Arithmetic& arithmetic) {
    return Offers(wanted_convolution(shape, f16, arithmetic), h100()).count();
  };
  EXPECT_LT(count({.truncating = true}), count(peers::kCudnnGrouped));
}

}  // namespace
}  // namespace kg::cudnn
