#include "accuracy/zoo/zoo.h"

#include <gtest/gtest.h>

namespace kg::zoo {
namespace {

// A kernel's index in its list, so that test names do not depend on addresses.
class Correct : public testing::TestWithParam<std::size_t> {};
class Faulty : public testing::TestWithParam<std::size_t> {};

using Parameter = testing::TestParamInfo<std::size_t>;

std::string test_name(const AnyVariant& variant) {
  return std::string(variant.op->name) + "_" + variant.name;
}

TEST_P(Correct, RaisesNoAlarm) {
  EXPECT_EQ(first_failure(all_kernels().correct[GetParam()], 0), "");
}
TEST_P(Faulty, IsCaught) { EXPECT_EQ(why_missed(all_kernels().faulty[GetParam()], 0), ""); }

INSTANTIATE_TEST_SUITE_P(Zoo, Correct, testing::Range<std::size_t>(0, all_kernels().correct.size()),
                         [](const Parameter& test) {
                           return test_name(all_kernels().correct[test.index]);
                         });
INSTANTIATE_TEST_SUITE_P(Zoo, Faulty, testing::Range<std::size_t>(0, all_kernels().faulty.size()),
                         [](const Parameter& test) {
                           return test_name(all_kernels().faulty[test.index].variant);
                         });

FaultyKernel faulty_kernel(std::string_view name) {
  return *std::ranges::find(all_kernels().faulty, name,
                            [](const FaultyKernel& kernel) { return kernel.variant.name; });
}

TEST(Zoo, AFailureOfAnotherKindIsAMiss) {
  FaultyKernel kernel = faulty_kernel("f32_reads_past_end");
  kernel.kind = FailureKind::wrong_value;
  EXPECT_EQ(why_missed(kernel, 0), "expected wrong_value, but got a crash of the kernel");
}

TEST(Zoo, ACrashOutsideTheKernelIsAMiss) {
  FaultyKernel kernel = faulty_kernel("f32_reads_past_end");
  kernel.variant.rejects = [](const Problem&) -> const char* { std::abort(); };
  EXPECT_EQ(why_missed(kernel, 0), "expected crash, but got a crash of the harness");
}

}  // namespace
}  // namespace kg::zoo
