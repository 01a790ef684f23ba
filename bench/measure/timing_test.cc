#include "bench/measure/timing.h"

#include <gmock/gmock.h>

#include <kernelgate/ops/add_rms_norm.h>
#include <kernelgate/ops/matmul.h>

#include "bench/measure/slices.h"
#include "kernels/core/forwarding_device.h"

namespace kg {
namespace {

using testing::Contains;
using testing::Each;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

// Its clock moves only when a kernel says so, so no test here depends on real time.
class ScriptedDevice final : public ForwardingDevice {
 public:
  ScriptedDevice() : ForwardingDevice(host_device()) {}

  bool is_host() const override { return false; }
  Timer timer(const std::function<void()>& work, Index calls) override {
    return [this, &work, calls] {
      const double start = now;
      for (Index i = 0; i < calls; ++i) work();
      return now - start;
    };
  }

  double now = 0;
};

ScriptedDevice& scripted_device() {
  static ScriptedDevice device;
  return device;
}

constexpr Target kScripted{"scripted", [](std::string_view) { return std::string(); },
                           []() -> Device& { return scripted_device(); }};
constexpr double kCallSeconds = 0x1p-14;

// The product of two numbers. `before` may spend time, and returns whether the call does its work.
AnyVariant product_after(const std::function<bool(Context&)>& before) {
  return erase_types(Variant<MatMul, float>{
      .name = "v", .target = kScripted, .run = [before](auto& x, Context& context) {
        scripted_device().now += kCallSeconds;
        if (before(context)) *x.c = *x.a * *x.b;
      }});
}

bool always(Context& /*context*/) { return true; }

class Measuring : public testing::Test {
 protected:
  std::vector<Failure> failures_after_timing(const AnyVariant& variant) const {
    const TestVector test_vector = timing_vector(variant, *problem, 0);
    TimedCase timed(*problem, {&variant}, test_vector, {});
    timed.sample();
    return timed.failures();
  }

  std::vector<Failure> failures_after_slices(const AnyVariant& variant) const {
    SlicedCase sliced(variant, *problem, {});
    sliced.serve([] { return Slice{.calls = 3}; }, [](const SliceTime&) { return Slice{}; });
    std::string known_good;
    return sliced.failures(known_good);
  }

  std::unique_ptr<Problem> problem = parse_problem(MatMul::op(), "1x1:1x1");
};

TEST_F(Measuring, SamplesAreNanosecondsForOneCall) {
  const AnyVariant variant = product_after(always);
  const TestVector test_vector = timing_vector(variant, *problem, 0);
  EXPECT_THAT(
      TimedCase(*problem, {&variant}, test_vector, {}).sample(),
      testing::AllOf(testing::SizeIs(9), Each(testing::DoubleNear(kCallSeconds * 1e9, 1e-3))));
}

TEST_F(Measuring, ASliceIsTimedWithoutItsWarmUps) {
  const AnyVariant variant = product_after(always);
  std::vector<double> seconds;
  SlicedCase(variant, *problem, {})
      .serve([] { return Slice{.calls = 4, .warm_ups = 2}; },
             [&](const SliceTime& time) {
               seconds.push_back(time.seconds);
               return Slice{.calls = seconds.size() < 2 ? 7 : 0};
             });
  EXPECT_THAT(seconds, testing::ElementsAre(kCallSeconds, kCallSeconds));
}

TEST_F(Measuring, AKernelThatSkipsRepeatedCallsFailsBothWaysOfTiming) {
  const auto works_once = [] {
    return product_after([calls = 0](Context&) mutable { return calls++ == 0; });
  };
  const auto in_timed_calls = Contains(Field(&Failure::message, HasSubstr("in the timed calls")));
  EXPECT_THAT(failures_after_timing(works_once()), in_timed_calls);
  EXPECT_THAT(failures_after_slices(works_once()), in_timed_calls);
  EXPECT_THAT(failures_after_timing(product_after(always)), IsEmpty());
  EXPECT_THAT(failures_after_slices(product_after(always)), IsEmpty());
}

TEST_F(Measuring, AKernelThatWorksInPlaceIsJudgedOnFreshInputs) {
  problem = parse_problem(AddRmsNorm::op(), "1x1,inplace");
  const AnyVariant variant = erase_types(Variant<AddRmsNorm, float>{
      .name = "v", .target = kScripted, .supports = in_place, .run = [](auto& x, Context&) {
        scripted_device().now += kCallSeconds;
        const float sum = *x.x + *x.residual;
        *x.sum = sum;
        *x.y = sum / std::sqrt(sum * sum + x.shape.epsilon) * *x.gamma;
      }});
  EXPECT_THAT(failures_after_timing(variant), IsEmpty());
  EXPECT_THAT(failures_after_slices(variant), IsEmpty());
}

TEST_F(Measuring, AutotuningTriesEveryCandidateAndTakesTheFastest) {
  const AnyVariant variant = product_after([](Context& context) {
    scripted_device().now += std::array{3, 2, 1, 4}.at(context.choose(4)) * kCallSeconds;
    return true;
  });
  std::vector<int> announced;
  const Tuning tuning =
      autotune(variant, *problem, {}, [&](int choice) { announced.push_back(choice); });
  EXPECT_THAT(tuning, testing::FieldsAre(2, 4));
  EXPECT_THAT(announced, testing::IsSupersetOf({0, 1, 2, 3}));
  EXPECT_THAT(autotune(product_after(always), *problem, {}, [](int) {}), testing::FieldsAre(0, 1));
}

}  // namespace
}  // namespace kg
