#include "driver/plan/worker.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/scratch_folder.h"

namespace kg {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// From a stand-in for a suite, which says only this.
Hello hello_from(const std::string& json) {
  const ScratchFolder folder;
  const auto suite =
      folder.write("suite", fmt::format("#!/bin/sh\necho '{}' >&{}\nread -r line <&{}\n", json,
                                        kWorkerSocket, kWorkerSocket));
  std::filesystem::permissions(suite, std::filesystem::perms::owner_all);
  return Worker(suite, {}).hello();
}

TEST(Protocol, ASuiteOutsideTheRangeIsRefusedWithWhatToDo) {
  // Nothing but the number need make sense to this version.
  const auto speaking = [](int protocol) {
    return [protocol] { hello_from(fmt::format(R"({{"protocol":{},"variants":7}})", protocol)); };
  };
  EXPECT_THAT(speaking(kProtocolVersion + 1),
              ThrowsMessage<InputError>(HasSubstr("use a newer kernelgate")));
  EXPECT_THAT(speaking(kOldestProtocolVersion - 1),
              ThrowsMessage<InputError>(HasSubstr("rebuild it")));
}

TEST(Protocol, ASuiteOfTheFirstReleaseIsUnderstood) {
  const Hello hello = hello_from(
      R"({"protocol":3,"probes":1,"build":"GNU","variants":[{"op":"matmul","name":"v","input":"f32","weights":"bf16","output":"f32","target":"cpu"}]})");
  ASSERT_EQ(hello.variants.size(), 1);
  EXPECT_EQ(hello.variants[0].probes_version, 1);
  EXPECT_EQ(hello.variants[0].precision(), "bf16");
}

TEST(Protocol, AProgramThatIsNoSuiteIsRefused) { EXPECT_THROW(hello_from("hello"), InputError); }

}  // namespace
}  // namespace kg
