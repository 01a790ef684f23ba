#include "accuracy/zoo/zoo.h"

#include <gtest/gtest.h>

namespace kg::zoo {
namespace {

// A kernel's index in its list, so that test names do not depend on addresses.
class Correct : public testing::TestWithParam<std::size_t> {};
class Faulty : public testing::TestWithParam<std::size_t> {};

auto named_from(const std::vector<AnyVariant>& variants) {
  return [&variants](const testing::TestParamInfo<std::size_t>& test) {
    return std::string(variants[test.param].op->name) + "_" + variants[test.param].name;
  };
}

TEST_P(Correct, RaisesNoAlarm) {
  EXPECT_EQ(first_failure(all_kernels().correct[GetParam()], 0), "");
}
TEST_P(Faulty, IsCaught) { EXPECT_NE(first_failure(all_kernels().faulty[GetParam()], 0), ""); }

INSTANTIATE_TEST_SUITE_P(Zoo, Correct, testing::Range<std::size_t>(0, all_kernels().correct.size()),
                         named_from(all_kernels().correct));
INSTANTIATE_TEST_SUITE_P(Zoo, Faulty, testing::Range<std::size_t>(0, all_kernels().faulty.size()),
                         named_from(all_kernels().faulty));

}  // namespace
}  // namespace kg::zoo
