// The timing gate, on a variant whose clock is not a real one.
#include <sched.h>

#include <iterator>

#include "cli/tests/command_fixture.h"

namespace kg {
namespace {

class TimingGate : public Command {
 protected:
  Result against(double pace, const std::string& options = "", const std::string& fault = "",
                 const std::string& base_fault = "") {
    write_suite("base", 100, base_fault);
    write_suite("head", pace, fault);
    return kernelgate("gate --suite head --against-suite base --out run.json" + kPaced + options);
  }
};

TEST_F(TimingGate, BlocksASlowdownAndShowsItsInterval) {
  EXPECT_THAT(against(100), exits(0, HasSubstr("Paired times: 1 same")));
  EXPECT_THAT(
      against(105),
      exits(1, HasSubstr(
                   "slower matmul/paced/32x64:64x65: +5.0% (+5.0% to +5.0%), 105 us from 100 us")));
  EXPECT_THAT(
      against(50, " --json"),
      exits(0, HasSubstr(R"("timing":"faster","time_ratio":0.5,"time_interval":[0.5,0.5])")));
  EXPECT_THAT(against(102), exits(0));
  EXPECT_THAT(against(102, " --strict"), exits(1));
  configure("[[threshold]]\nid = 'paced'\nslowdown = 10");
  EXPECT_THAT(against(108, " --cold"), exits(0, HasSubstr("216 us")));
}

TEST_F(TimingGate, ARenameHidesNoSlowdownAndPassesOnceAccepted) {
  EXPECT_THAT(against(110, "", "repaced"), exits(1, HasSubstr("slower matmul/paced_anew")));
  ASSERT_THAT(against(100, "", "repaced"), exits(3));
  ASSERT_THAT(kernelgate("accept run.json"), exits(0));
  EXPECT_THAT(against(100, "", "repaced"), exits(0, HasSubstr("1 same")));
}

TEST_F(TimingGate, TheVerdictStaysInTheRunFile) {
  ASSERT_THAT(against(110), exits(1));
  ASSERT_THAT(kernelgate("accept run.json"), exits(0));
  EXPECT_THAT(kernelgate("diff results/baselines run.json"), exits(1, HasSubstr("+10.0%")));
  EXPECT_THAT(kernelgate("diff run.json run.json"), exits(1, HasSubstr("+10.0%")));
  EXPECT_THAT(kernelgate("diff run.json --max-slowdown 20"), exits(0));
}

TEST_F(TimingGate, MaxSlowdownIsTheLimitForPairedTimesToo) {
  EXPECT_THAT(against(200, " --max-slowdown 500"), exits(0));
  EXPECT_THAT(kernelgate("diff run.json"), exits(0));
  EXPECT_THAT(kernelgate("diff run.json --max-slowdown 50"), exits(1));
  EXPECT_THAT(against(102, " --max-slowdown 1"), exits(1));
}

TEST_F(TimingGate, AMuchSlowerPrepareIsShownAndPasses) {
  EXPECT_THAT(against(100, "", "slow_prepare"), exits(0, HasSubstr("slower prepare matmul/paced")));
}

TEST_F(TimingGate, AKernelWithThreadsOfItsOwnGetsEveryCore) {
  write_suite("head", 100, "threaded");
  kernelgate(std::string("gate --suite head --against-suite head --max-slowdown 1000 --variant "
                         "threaded --out run.json") +
             kCase);
  EXPECT_TRUE(stored("run.json").records.at(0).timing.own_threads);
  cpu_set_t ours;
  sched_getaffinity(0, sizeof ours, &ours);
  std::istringstream log(contents("cores"));
  const std::vector<int> cores{std::istream_iterator<int>(log), {}};
  EXPECT_THAT(cores, AllOf(testing::SizeIs(testing::Gt(8)), testing::Each(CPU_COUNT(&ours))));
  ASSERT_THAT(against(100), exits(0));
  EXPECT_FALSE(stored("run.json").records.at(0).timing.own_threads);
}

TEST_F(TimingGate, PairsUnderLimitsOnAddressesAndFiles) {
  write_suite("base", 100);
  write_suite("head", 110);
  std::vector<std::string> limits{"-f 4000000", "-f 200"};
#ifndef __SANITIZE_ADDRESS__  // It reserves terabytes.
  limits.emplace_back("-v 4000000");
#endif
  for (const std::string& limit : limits) {
    EXPECT_THAT(shell(fmt::format("ulimit {}; exec {} gate --suite head --against-suite base{}",
                                  limit, shell_word(KG_COMMAND), kPaced)),
                exits(1, HasSubstr("+10.0%")))
        << limit;
  }
}

TEST_F(TimingGate, SidesThatStoreOtherBytesEachGetTheirOwn) {
  EXPECT_THAT(against(100, "", "repack"), exits(0, HasSubstr("1 same")));
}

TEST_F(TimingGate, DriftIsJudgedAgainstTheBaseWhereThereIsNoBaseline) {
  EXPECT_THAT(against(100, " --no-timing", "drift"), exits(1, HasSubstr("worse matmul/paced")));
}

TEST_F(TimingGate, WrongTimedCallsFailTheHeadAndVoidTheBase) {
  EXPECT_THAT(against(100, "", "tires"), exits(1, HasSubstr("in the timed calls")));
  EXPECT_THAT(against(100, "", "", "tires"), exits(3, HasSubstr("the base failed")));
  EXPECT_THAT(against(100, "", "", "crash"), exits(3, HasSubstr("SIGSEGV")));
}

TEST_F(TimingGate, BuildsTheMergeBaseAndLeavesTheCheckoutAlone) {
  make_repository();
  commit(100);
  ASSERT_THAT(shell("git checkout -q -b topic"), exits(0));
  commit(110);
  ASSERT_THAT(shell("git checkout -q main"), exits(0));
  commit(200);
  ASSERT_THAT(shell("git checkout -q topic; echo '# unsaved' >>source"), exits(0));
  EXPECT_THAT(kernelgate("gate --against main" + kPaced),
              exits(1, HasSubstr("+10.0%"), HasSubstr("building")));
  EXPECT_THAT(kernelgate("gate --against main" + kPaced),
              exits(1, HasSubstr("+10.0%"), Not(HasSubstr("building"))));
  EXPECT_THAT(shell("git status --short --branch"), exits(0, "## topic\n M source\n"));
  EXPECT_THAT(kernelgate("gate --against nowhere" + kPaced),
              exits(2, "", HasSubstr("no commit 'nowhere'")));
  folder.write("broken", "");
  const std::string broken = commit(110);
  std::filesystem::remove(folder.path() / "broken");
  EXPECT_THAT(kernelgate("gate --against HEAD" + kPaced),
              exits(2, "", HasSubstr(broken.substr(0, 12) + " does not build")));
}

TEST_F(TimingGate, TheBaselinesCommitCatchesCreep) {
  make_repository();
  commit(100);
  run_and_accept(kPaced);
  for (const double pace : {102, 104, 106}) commit(pace);
  EXPECT_THAT(kernelgate("gate --against HEAD~" + kPaced), exits(0));
  EXPECT_THAT(kernelgate("gate --against baseline" + kPaced), exits(1, HasSubstr("+6.0%")));
  EXPECT_THAT(kernelgate("gate" + kPaced), exits(0));
  EXPECT_THAT(kernelgate("gate --max-slowdown 5" + kPaced), exits(1));

  // Accepting something else forgives none of it.
  run_and_accept(kPaced + " --shape 2x2:2x2");
  EXPECT_THAT(kernelgate("gate --against baseline" + kPaced), exits(1, HasSubstr("+6.0%")));

  // A slowdown that is accepted before it is committed.
  write_suite("source", 150);
  ASSERT_THAT(kernelgate("gate --against baseline --out run.json" + kPaced),
              exits(1, HasSubstr("kernelgate accept")));
  ASSERT_THAT(kernelgate("accept run.json"),
              exits(0, HasSubstr("changed matmul/paced/32x64:64x65: +50.0%")));
  commit(150);
  EXPECT_THAT(kernelgate("gate --against baseline" + kPaced), exits(0, HasSubstr("1 same")));
}

TEST_F(TimingGate, AnImpossibleTimeDrawsAWarning) {
  write_suite("head", 1e-4);
  EXPECT_THAT(kernelgate("run --timeout 1000 --suite head" + kPaced),
              exits(0, HasSubstr("it may skip work")));
  write_suite("head", 1e5);
  EXPECT_THAT(kernelgate("run --suite head" + kPaced),
              exits(0, Not(HasSubstr("it may skip work"))));
}

TEST_F(TimingGate, CompareGivesEachVariantATimeAndAnSnr) {
  const std::string compare = std::string("compare --json --out run.json") + kCase;
  ASSERT_THAT(kernelgate(compare), exits(0, HasSubstr(R"("peer":false)")));
  for (const Record& record : read_run(folder.path() / "run.json").records) {
    EXPECT_EQ(record.timing.time_ns.has_value(), record.ran());
    EXPECT_NEAR(record.accuracy.snr_db.value_or(133), 133, 6);
  }
  EXPECT_THAT(kernelgate(compare, "tires"), exits(1, HasSubstr("in the timed calls")));
}

TEST_F(TimingGate, CalibrateFindsTheThresholdOnANoiselessClock) {
  write_suite("head", 100);
  EXPECT_THAT(kernelgate("calibrate --seconds 0.01 --strict --suite head" + kPaced),
              exits(0, AllOf(HasSubstr("memory"), HasSubstr("False alarms: 0 in"),
                             HasSubstr("every case: 1.5%"))));
}

}  // namespace
}  // namespace kg
