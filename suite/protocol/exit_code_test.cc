#include "suite/protocol/exit_code.h"

#include <gmock/gmock.h>

#include <kernelgate/device.h>
#include <kernelgate/error.h>

namespace kg {
namespace {

template <class Error>
std::pair<int, std::string> after_throwing(const Error& error) {
  testing::internal::CaptureStderr();
  const int code = exit_code_of([&]() -> Outcome { throw Error(error); });
  return {code, testing::internal::GetCapturedStderr()};
}

TEST(ExitCode, OnlyWhatTheUserCanMendIsBadInput) {
  using testing::Pair;
  EXPECT_THAT(after_throwing(InputError("no such op")), Pair(2, "kernelgate: no such op\n"));
  EXPECT_THAT(after_throwing(DeviceLost("the GPU faulted")), Pair(1, testing::_));
  EXPECT_THAT(after_throwing(std::out_of_range("map::at")),
              Pair(3, "kernelgate: internal error: map::at\n"));
  EXPECT_THAT(after_throwing(std::bad_alloc()), Pair(3, "kernelgate: ran out of memory\n"));
}

}  // namespace
}  // namespace kg
