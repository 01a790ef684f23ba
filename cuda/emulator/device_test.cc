// What the harness asks of the CUDA device, counted on the emulator.
#include <gmock/gmock.h>

#include <numeric>

#include <kernelgate/cuda.h>

#include "base/statistics.h"
#include "bench/measure/timing.h"
#include "cuda/emulator/tally.h"
#include "kernels/core/forwarding_device.h"

namespace kg {
namespace {

using emulator::tally;

TEST(CudaDevice, ABatchOfTransfersKeepsItsOrderAndWaitsOnce) {
  Device& device = cuda_device();
  const Region memory = device.allocate(8, true);
  std::array<char, 8> source{'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'};
  std::array<char, 8> before{};
  std::array<char, 8> after{};
  const Index waits = tally().waits;
  device.batch([&] {
    device.upload(memory.start.get(), source.data(), 8);
    source.fill('?');
    device.download(before.data(), memory.start.get(), 8);
    device.fill(memory.start.get() + 2, std::byte{'-'}, 3);
    device.download(after.data(), memory.start.get(), 8);
  });
  EXPECT_EQ(tally().waits - waits, 1);
  EXPECT_EQ(std::string(before.data(), 8), "abcdefgh");
  EXPECT_EQ(std::string(after.data(), 8), "ab---fgh");
}

TEST(CudaDevice, TransfersPastTheStagingMemoryArriveWhole) {
  constexpr Index kCount = 3'000'000, kBytes = kCount * sizeof(int), kThird = kCount / 3;
  Device& device = cuda_device();
  const Region memory = device.allocate(kBytes, true);
  std::vector<int> source(kCount);
  std::ranges::iota(source, 0);
  std::vector<int> copy(kCount);
  device.batch([&] {
    device.upload(memory.start.get(), source.data(), kBytes);
    for (Index i = 0; i < 3; ++i)
      device.download(&copy[i * kThird], memory.start.get() + i * kBytes / 3, kBytes / 3);
  });
  EXPECT_EQ(copy, source);
}

TEST(CudaDevice, ABlockerThatGivesUpIsAnError) {
  Device& device = cuda_device();
  const auto waits = [&] { cudaStreamSynchronize(static_cast<cudaStream_t>(device.stream())); };
  EXPECT_THAT([&] { device.time_cold(waits); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("synchronous")));
}

TEST(CudaDevice, TheSamplesOfACaseShareAGraph) {
  const AnyVariant& variant = find_variant("relu", "f16_cuda");
  const auto problem = parse_problem(*variant.op, "64");
  const TestVector test_vector = timing_vector(variant, *problem, 0);
  TimedCase timed(*problem, {&variant}, test_vector, {});
  const Index graphs = tally().graphs;
  EXPECT_GT(timed.sample().size(), 2);
  EXPECT_LE(tally().graphs - graphs, 1);
}

// Each call takes 2 us, and reading the clock 6 us more.
class SlowClock final : public ForwardingDevice {
 public:
  SlowClock() : ForwardingDevice(cuda_device()) {}
  Timer timer(const std::function<void()>&, Index calls) override {
    return [calls] { return 6e-6 + 2e-6 * static_cast<double>(calls); };
  }
};

TEST(CudaDevice, TheClocksOwnCostStaysOutOfASmallKernelsTime) {
  AnyVariant variant = find_variant("relu", "f16_cuda");
  variant.target.device = []() -> Device& {
    static SlowClock device;
    return device;
  };
  const auto problem = parse_problem(*variant.op, "64");
  const TestVector test_vector = timing_vector(variant, *problem, 0);
  EXPECT_NEAR(median(TimedCase(*problem, {&variant}, test_vector, {}).sample()), 2000, 20);
}

}  // namespace
}  // namespace kg
