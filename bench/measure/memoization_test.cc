#include "bench/measure/memoization.h"

#include <gtest/gtest.h>

#include <map>

#include <kernelgate/ops/elementwise.h>

#include "kernels/core/forwarding_device.h"

namespace kg {
namespace {

// Its clock moves only by what the kernel says that it has spent.
struct CountingDevice final : ForwardingDevice {
  CountingDevice() : ForwardingDevice(host_device()) {}
  Timer timer(const std::function<void()>& work, Index /*calls*/) override {
    return [this, &work] {
      spent = 0;
      work();
      return spent;
    };
  }

  double spent = 0;
};

CountingDevice& counting_device() {
  static CountingDevice device;
  return device;
}

// `cost` gets how often the kernel has seen these inputs before, and how many others it has seen.
std::optional<Failure> verdict_on(double (*cost)(int sightings, std::size_t others)) {
  std::map<std::vector<float>, int> sightings;
  const AnyVariant variant =
      erase_types(Variant<Relu, float>{.name = "v",
                                       .target = {"cpu", why_instruction_set_is_unavailable,
                                                  []() -> Device& { return counting_device(); }},
                                       .run = [&](auto& x, Context&) {
                                         const int before = sightings[{x.x, x.x + x.shape.count}]++;
                                         counting_device().spent =
                                             cost(before, sightings.size() - 1);
                                       }});
  return find_memoization(*parse_problem(Relu::op(), "100"), {&variant}, 1);
}

TEST(Memoization, AKernelThatKeepsItsResultsFails) {
  const auto failure =
      verdict_on([](int sightings, std::size_t) { return sightings == 0 ? 1e-3 : 1e-5; });
  EXPECT_EQ(failure.value_or(Failure()).kind, FailureKind::cached_result);
}

TEST(Memoization, AWarmCacheOrASlowStartDoesNot) {
  EXPECT_FALSE(verdict_on([](int sightings, std::size_t) { return sightings == 0 ? 2e-3 : 1e-3; }));
  EXPECT_FALSE(verdict_on(
      [](int sightings, std::size_t others) { return sightings == 0 && others < 3 ? 1 : 1e-3; }));
}

}  // namespace
}  // namespace kg
