// What the command says about a kernel that fails, or that its sweep cannot reach.
#include "cli/tests/command_fixture.h"

namespace kg {
namespace {

class Diagnosis : public Command {
 protected:
  Result run_subject(const std::string& fault,
                     const std::string& cases = "--op matmul --shape 8x256:256x9") const {
    return kernelgate("run --no-timing --variant subject " + cases, fault);
  }
};

TEST_F(Diagnosis, TheTightestTrueDeclarationIsOffered) {
  EXPECT_THAT(run_subject("small+tf32"),
              exits(1, HasSubstr("declare .arithmetic = {.operands = kg::tf32}")));
}

TEST_F(Diagnosis, TwoAreOfferedWhereOneIsNotEnough) {
  EXPECT_THAT(run_subject("small+tf32+no_nan"),
              exits(1, HasSubstr("{.operands = kg::tf32, .non_finite_unspecified = true}")));
}

TEST_F(Diagnosis, NoneIsOfferedForAResultThatIsOffByAFactor) {
  EXPECT_THAT(run_subject("small+gain"), exits(1, Not(HasSubstr("declar"))));
}

TEST_F(Diagnosis, NarrowOperandsAreNotBlamedForAnErrorThatNarrowInputsShowToo) {
  EXPECT_THAT(run_subject("small+ripple"), exits(1, Not(HasSubstr(".operands"))));
}

TEST_F(Diagnosis, NoneIsOfferedIfAnotherShapeWouldStillFail) {
  EXPECT_THAT(run_subject("small+tf32+tail", "--op matmul --shape 8x256:256x8"),
              exits(1, Not(HasSubstr("declar"))));
}

TEST_F(Diagnosis, ACrashNamesTheBufferTheOffsetAndTheStack) {
  EXPECT_THAT(run_subject("overrun"),
              exits(1, AllOf(HasSubstr("at byte 296 of c, which has 288 bytes; stack: "),
                             HasSubstr("subject("),
                             HasSubstr("sample_suite --in-process matmul/subject/8x256:256x9"))));
}

TEST_F(Diagnosis, ACaseRunsInTheSuitesOwnProcess) {
  const std::string in_process = std::string("--in-process ") + kSubject;
  EXPECT_THAT(start(KG_SAMPLE_SUITE, in_process + " --calls 2"),
              exits(0, HasSubstr("within its limits")));
  EXPECT_THAT(start(KG_SAMPLE_SUITE, in_process, "tail"), exits(1, HasSubstr("wrong_value")));
  EXPECT_THAT(start(KG_SAMPLE_SUITE, in_process, "decline"), exits(3, HasSubstr("not today")));
  EXPECT_THAT(start(KG_SAMPLE_SUITE, "--in-process matmul/subject/edges", "small+tail"), exits(1));
  EXPECT_THAT(start(KG_SAMPLE_SUITE, "--in-process subject"), exits(2));
  // No worker stands between the kernel and whoever started the suite.
  EXPECT_THAT(shell(fmt::format("SAMPLE_FAULT=overrun {} {} || echo $?",
                                shell_word(KG_SAMPLE_SUITE), in_process)),
              exits(0, "139\n"));
}

TEST_F(Diagnosis, ASweepSaysHowMuchOfItRan) {
  const auto share = testing::ContainsRegex("[0-9]+ of [0-9]+ problems");
  EXPECT_THAT(kernelgate("list --workload edges --variant subject"), exits(0, share));
  EXPECT_THAT(run_subject("small", "--workload edges"), exits(0, share));
}

TEST_F(Diagnosis, ASweepThatIsTooThinIsIncomplete) {
  const std::string both = "--workload edges --variant 'subject|small'";
  EXPECT_THAT(kernelgate("run --no-timing " + both, "decline+small"),
              exits(3, HasSubstr("incomplete: matmul/subject takes 0 of")));
  EXPECT_THAT(start(KG_SAMPLE_SUITE, both, "decline+small"), exits(3, HasSubstr("takes 0 of")));
}

}  // namespace
}  // namespace kg
