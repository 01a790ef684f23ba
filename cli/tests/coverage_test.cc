// That nothing slips out of the gate's view, and that each such change can be said to be meant.
#include "cli/tests/command_fixture.h"

namespace kg {
namespace {

constexpr const char* kOurs = "[workload.ours]\nmatmul = ['64x256:256x65']\n";

class InView : public Command {
 protected:
  InView() { use(""); }

  void use(const std::string& more, const std::string& workloads = "'ours'") const {
    folder.write("kernelgate.toml", fmt::format("suites = ['head']\nworkloads = [{}]\n{}\n{}",
                                                workloads, more, kOurs));
  }
  Result paired(const std::string& options = "") const {
    return kernelgate("gate --against-suite base --out run.json --variant '^[a-d]$' " + options);
  }
  Result checked(const std::string& options = "") const {
    return kernelgate("gate --no-timing --out run.json " + options);
  }
  Result accept() const { return kernelgate("accept run.json"); }
};

TEST_F(InView, ARenameIsFollowedForAccuracy) {
  write_suite("head", 100);
  run_and_accept("--no-timing --variant 'subject|renamed'");
  write_suite("head", 100, "rename+drift");
  EXPECT_THAT(checked("--variant 'subject|renamed' --allow-new-variants"),
              exits(1, HasSubstr("worse matmul/renamed/64x256:256x65: in place of subject: RMS")));
}

TEST_F(InView, AnAmbiguousRenameIsPairedWithEachCandidate) {
  write_suite("base", "a=100,b=400");
  write_suite("head", "c=400,d=100");
  run_and_accept("--no-timing");
  EXPECT_THAT(paired(), exits(0, HasSubstr("2 same")));
  write_suite("head", "c=400,d=200");
  EXPECT_THAT(paired(), exits(1, AllOf(HasSubstr("1 slower"), HasSubstr("against a"))));
}

TEST_F(InView, ASlowerCandidateTooManyIsAGapUntilTheConfigNamesTheSuccessor) {
  write_suite("base", "a=100");
  write_suite("head", "c=400,d=100");
  run_and_accept("--no-timing");
  EXPECT_THAT(paired(), exits(3, HasSubstr("[[retired]]")));
  use("[[retired]]\nop = 'matmul'\nvariant = 'a'\nsuccessor = 'd'");
  EXPECT_THAT(paired(), exits(0));
  use("[[retired]]\nop = 'matmul'\nvariant = 'a'\nsuccessor = 'c'");
  EXPECT_THAT(paired(), exits(1));
}

TEST_F(InView, ABaseVariantLeftUnpairedIsAGapUntilAcceptedOrRetired) {
  write_suite("base", "a=100,b=400");
  write_suite("head", "b=400");
  EXPECT_THAT(paired(), exits(3, HasSubstr("missing matmul/a/")));
  use("[[retired]]\nop = 'matmul'\nvariant = 'a'");
  EXPECT_THAT(paired(), exits(0));

  use("");
  run_and_accept("--no-timing --suite base");
  EXPECT_THAT(paired(), exits(3, HasSubstr("missing matmul/a/")));
  EXPECT_THAT(accept(), exits(0, HasSubstr("removed matmul/a/")));
  EXPECT_THAT(paired(), exits(0, HasSubstr("only the base runs, as was accepted: of matmul/a")));
}

TEST_F(InView, AChangedTargetOrWiderNeedsIsAGapUntilAccepted) {
  write_suite("base", 100);
  for (const auto& [fault, words] : {std::pair("retarget", "its target changed from cpu to abacus"),
                                     {"needy", "needs more than was accepted"}}) {
    for (const bool has_baseline : {true, false}) {
      std::filesystem::remove_all(folder.path() / "results");
      if (has_baseline) run_and_accept("--no-timing --suite base");
      const std::string options = has_baseline ? "" : "--against-suite base";
      write_suite("head", 100, fault);
      EXPECT_THAT(checked(options), exits(3, HasSubstr(words)));
      ASSERT_THAT(accept(), exits(0));
      EXPECT_THAT(checked("--against-suite base"), exits(0)) << fault << has_baseline;
    }
  }
}

TEST_F(InView, AWorkloadDroppedFromTheDefaultsIsAGapUntilAccepted) {
  write_suite("head", 100);
  use("", "'edges', 'ours'");
  run_and_accept("--no-timing --variant steady");
  run_and_accept("--no-timing --variant steady --op matmul --shape 2x2:2x2");
  use("");
  EXPECT_THAT(checked("--variant steady --workload ours"), exits(0));
  EXPECT_THAT(checked("--variant steady"),
              exits(3, HasSubstr("edges is no longer among the default")));
  EXPECT_THAT(accept(), exits(0, HasSubstr("1 removed")));
  EXPECT_THAT(checked("--variant steady"), exits(0));
  // One that was accepted on request was never a default.
  run_and_accept("--no-timing --variant steady --workload edges");
  EXPECT_THAT(checked("--variant steady"), exits(0));
}

TEST_F(InView, APairingThatTimesNothingIsAGap) {
  write_suite("base", 100, "picky");
  write_suite("head", 100, "picky");
  use("", "'edges', 'ours'");
  const std::string gate = "gate --against-suite base --variant subject";
  EXPECT_THAT(kernelgate(gate), exits(3, HasSubstr("nothing was timed against the base")));
  EXPECT_THAT(kernelgate(gate + " --no-timing"), exits(0));
}

TEST_F(InView, AVariantThatDeclinesEveryTimedShapeIsPairedOnAnEdgeShape) {
  write_suite("base", "a=100,b=100", "a_is_small");
  use("", "'edges', 'ours'");
  write_suite("head", "a=100,b=100", "a_is_small");
  EXPECT_THAT(paired(), exits(0, HasSubstr("2 same")));
  write_suite("head", "a=400,b=100", "a_is_small");
  EXPECT_THAT(paired(), exits(1, AllOf(HasSubstr("slower matmul/a/edges: +300.0%"),
                                       HasSubstr("since it runs no timed shape"))));
}

TEST_F(InView, EveryCandidateMeetsTheEdgesAndExplainKeepsIt) {
  write_suite("head", 100, "tuned+second_wrong");
  ASSERT_THAT(kernelgate("run --variant tuned --workload edges --out run.json"), exits(1));
  const Failure failure = stored("run.json").records.at(0).accuracy.failures.at(0);
  EXPECT_EQ(failure.candidate, 1);
  EXPECT_THAT(
      kernelgate(failure.replay.substr(sizeof "kernelgate")),
      exits(1, AllOf(HasSubstr("pattern on the"), HasSubstr("smallest failing shape: 1x1:1x3\n"))));
  EXPECT_THAT(kernelgate("explain --candidate 0 matmul/tuned/1x1:1x3"), exits(0));
}

TEST_F(InView, DriftComparesEachCandidateAndThreadCountWithItself) {
  write_suite("head", 100, "tuned");
  run_and_accept("--variant tuned");
  EXPECT_EQ(stored("run.json").records.at(0).timing.candidates, 2);
  EXPECT_THAT(checked("--variant tuned"), exits(0));
  EXPECT_THAT(checked("--variant tuned --threads 2"), exits(0));
  EXPECT_THAT(accept(), exits(0, HasSubstr("now has figures for the normal probe on 2 threads")));
  EXPECT_THAT(checked("--variant tuned"), exits(0));
  write_suite("head", 100, "tuned+second_drifts");
  EXPECT_THAT(checked("--variant tuned"), exits(1, HasSubstr("probe of candidate 1")));
}

TEST_F(InView, ARejectsThatThrowsCostsOneRecord) {
  configure("");
  ASSERT_THAT(kernelgate(std::string("run --json --no-timing") + kCase, "rejects_throws"),
              exits(1));
  EXPECT_THAT(records().at("subject").reason, HasSubstr("cannot plan"));
  EXPECT_EQ(records().at("steady").status, Status::ok);
}

TEST_F(InView, AFailingPeerDoesNotKeepTheOthersFromABaseline) {
  configure("");
  const std::string run = std::string("run --no-timing --out run.json") + kCase;
  ASSERT_THAT(kernelgate(run, "tail"), exits(1));
  EXPECT_THAT(kernelgate("accept run.json"), exits(1));
  ASSERT_THAT(kernelgate(run, "tail+peer"), exits(1));
  ASSERT_THAT(kernelgate("accept run.json"), exits(0, HasSubstr("it is a peer, and failed")));
  EXPECT_THAT(contents(kBaseline), AllOf(HasSubstr("steady"), Not(HasSubstr("subject"))));
  EXPECT_THAT(gate("tail+peer"), exits(1));
}

TEST_F(InView, OneDrawOfEachProbeIsNoMeasureOfDrift) {
  configure("");
  const std::string options = " --op matmul --shape 2x8:8x4 --variant subject";
  run_and_accept("--no-timing" + options);
  ASSERT_THAT(kernelgate("compare --one-draw --out run.json" + options), exits(0));
  EXPECT_EQ(stored("run.json").records.at(0).accuracy.figures.at(0).samples, 2 * 4);
  EXPECT_THAT(kernelgate("diff run.json"), exits(3, HasSubstr("was measured on other")));
  EXPECT_THAT(kernelgate("accept run.json"), exits(2, "", HasSubstr("--one-draw")));
}

TEST_F(InView, AcceptLeavesTheLinesOfOtherShapeFiles) {
  write_suite("head", 100);
  const auto accept_file = [&](const char* name, const char* shapes) {
    folder.write(name, shapes);
    run_and_accept(fmt::format("--no-timing --variant steady --op matmul --shapes {}", name));
    std::vector<std::string> problems;
    for (const Record& line : stored(kBaseline).records) problems.push_back(line.problem);
    return problems;
  };
  using testing::ElementsAre;
  accept_file("bert/shapes", "1x1:1x1 2x2:2x2");
  EXPECT_THAT(accept_file("gpt/shapes", "2x2:2x2 3x3:3x3"),
              ElementsAre("1x1:1x1", "2x2:2x2", "3x3:3x3"));
  EXPECT_THAT(accept_file("bert/shapes", "4x4:4x4"), ElementsAre("2x2:2x2", "3x3:3x3", "4x4:4x4"));
  EXPECT_THAT(accept_file("gpt/shapes", "3x3:3x3"), ElementsAre("3x3:3x3", "4x4:4x4"));
}

TEST_F(InView, EachCaseIsCountedOnceAndTheWorstComeFirst) {
  write_suite("base", "a=100,b=100");
  write_suite("head", "a=100,b=200,c=100", "drift");
  EXPECT_THAT(
      kernelgate("gate --against-suite base --variant '^(a|b|c|absent)$'"),
      exits(1, AllOf(HasSubstr("FAIL: 2 less accurate, 1 new, 1 unavailable.\n"),
                     testing::ContainsRegex(
                         "worse matmul/b.*slower matmul/b.*worse matmul/a.*new matmul/c"))));
}

}  // namespace
}  // namespace kg
