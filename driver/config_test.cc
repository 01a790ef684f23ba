#include "driver/config.h"

#include <gmock/gmock.h>

#include "driver/known_failures.h"
#include "kernels/error.h"
#include "results/scratch_folder.h"

namespace kg {
namespace {

constexpr const char* kEntry = "[[known_failure]]\nop = 'conv'\nvariant = 'v'\nreason = 'theirs'\n";

TEST(Config, PathsAreRelativeToTheFile) {
  const ScratchFolder folder;
  const Config config =
      read_config(folder.write("k.toml", "\xEF\xBB\xBFsuites = ['b/s']\r\nbaseline = 'base'\r\n"));
  EXPECT_THAT(config.suites, testing::ElementsAre(folder.path() / "b/s"));
  EXPECT_EQ(config.baseline, folder.path() / "base");
}

TEST(Config, NamesTheLineOfAMistake) {
  const ScratchFolder folder;
  const auto expect_refused = [&](const std::string& text, const char* message) {
    EXPECT_THAT([&] { read_config(folder.write("k.toml", text)); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
  };
  const std::string entry = kEntry;
  expect_refused("\nrequired = []", "k.toml:2: unknown key 'required'");
  expect_refused("suites = 'a'", "k.toml:1: 'suites' must be a list");
  expect_refused("\n\nsuites = [", "k.toml:3: ");
  expect_refused(entry + "kinds = ['crash']", "either 'problems' or 'pattern'");
  expect_refused(entry + "problems = ['p']\nkinds = ['bad']", "k.toml:6: the kinds of failure are");
  expect_refused(entry + "pattern = '('\nkinds = ['crash']",
                 "k.toml:5: '(' is not a regular expression");
  expect_refused("[[known_failure]]\nop = 'conv'\nvariant = 'v'", "'reason' is missing");
}

TEST(KnownFailure, ExcusesNothingElse) {
  const ScratchFolder folder;
  const Config config = read_config(folder.write(
      "k.toml", std::string(kEntry) + "problems = ['p']\nkinds = ['crash']\nprobes = ['units']"));
  const auto excused = [&](const char* variant, FailureKind kind, const char* probe,
                           const char* problem) {
    return excuse_for(config, {.op = "conv", .variant = variant},
                      {.kind = kind, .probe = probe, .problem = problem}) != nullptr;
  };
  EXPECT_TRUE(excused("v", FailureKind::crash, "units", "p"));
  EXPECT_FALSE(excused("w", FailureKind::crash, "units", "p"));
  EXPECT_FALSE(excused("v", FailureKind::wrong_value, "units", "p"));
  EXPECT_FALSE(excused("v", FailureKind::crash, "normal", "p"));
  EXPECT_FALSE(excused("v", FailureKind::crash, "units", "p2"));
}

}  // namespace
}  // namespace kg
