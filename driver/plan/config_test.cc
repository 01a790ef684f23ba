#include "driver/plan/config.h"

#include <gmock/gmock.h>

#include <kernelgate/error.h>

#include "base/scratch_folder.h"
#include "driver/check/known_failures.h"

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
  expect_refused("\nrequired = []",
                 "k.toml:2: unknown key 'required'; did you mean 'required_targets'?");
  expect_refused("\n[!", "k.toml:2: ");
  expect_refused("# é\né = 1", "k.toml:2: ");
  expect_refused("Suite = []", "did you mean 'suites'?");
  expect_refused("[[threshold]]\nid = 'a'\nslow_down = 3", "did you mean 'slowdown'?");
  expect_refused("[[threshold]]\nid = 'a'\nslowdown = 0.05",
                 "k.toml:3: 'slowdown' is a percentage");
  expect_refused("[[threshold]]\nid = 'a'", "give 'slowdown', 'error_growth' or both");
  expect_refused("[workload]\nours = 3", "k.toml:2: write each entry under [workload.NAME]");
  expect_refused("[workload.edges]\nconv = 'f'", "is not 'edges'");
  expect_refused("suites = 'a'", "k.toml:1: 'suites' must be a list");
  expect_refused("\n\nsuites = [", "k.toml:3: ");
  expect_refused(entry + "kinds = ['crash']", "either 'problems' or 'pattern'");
  expect_refused(entry + "problems = ['p']\nkinds = ['bad']", "k.toml:6: the kinds of failure are");
  expect_refused(entry + "pattern = '('\nkinds = ['crash']",
                 "k.toml:5: '(' is not a regular expression");
  expect_refused("[[known_failure]]\nop = 'conv'\nvariant = 'v'", "'reason' is missing");
}

TEST(Config, TheLastThresholdThatSetsAFigureDecidesIt) {
  const ScratchFolder folder;
  const Config config =
      read_config(folder.write("k.toml",
                               "[[threshold]]\nid = 'conv'\nslowdown = 25\nerror_growth = 50\n"
                               "[[threshold]]\nid = '^deconv'\nslowdown = 12.5"));
  EXPECT_EQ(threshold_for(config.thresholds, "conv/v/p", &Threshold::slowdown), 1.25);
  EXPECT_EQ(threshold_for(config.thresholds, "deconv/v/p", &Threshold::slowdown), 1.125);
  EXPECT_EQ(threshold_for(config.thresholds, "deconv/v/p", &Threshold::error_growth), 1.5);
  EXPECT_EQ(threshold_for(config.thresholds, "matmul/v/p", &Threshold::slowdown), std::nullopt);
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
