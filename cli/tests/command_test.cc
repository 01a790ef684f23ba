// Checking and gating, through the command and through a suite.
#include "cli/tests/command_fixture.h"
#include "kernels/core/npy.h"

namespace kg {
namespace {

TEST_F(Command, DriftInsideTheLimitBlocksUntilAccepted) {
  accept_first_run();
  EXPECT_THAT(gate(),
              exits(0, AllOf(HasSubstr("bit-identical"), HasSubstr("abacus was not verified"))));
  EXPECT_THAT(gate("reorder"), exits(0));
  EXPECT_THAT(gate("drift"), exits(1, AllOf(HasSubstr(std::string("worse ") + kSubject),
                                            Not(HasSubstr("worse matmul/steady")))));
  EXPECT_THAT(kernelgate("diff --json results/baselines run.json"),
              exits(1, HasSubstr(R"("accuracy":"worse","timing":null,"time_ratio":null)")));
  EXPECT_THAT(kernelgate("accept run.json"), exits(0, HasSubstr("1 changed")));
  EXPECT_THAT(gate("drift"), exits(0));
}

TEST_F(Command, LooserDeclarationsFailAndLostCoverageIsIncomplete) {
  accept_first_run();
  EXPECT_THAT(gate("loosen"),
              exits(1, HasSubstr("looser arithmetic than was accepted: truncating")));
  EXPECT_THAT(gate("decline"), exits(3, HasSubstr("now declined")));
  EXPECT_THAT(gate("rename"), exits(3, HasSubstr("new matmul/renamed")));
  EXPECT_THAT(kernelgate(std::string("gate --no-timing --allow-new-variants") + kCase, "rename"),
              exits(0, HasSubstr("kernelgate accept")));
  configure("required_targets = ['abacus']");
  EXPECT_THAT(gate(), exits(3, HasSubstr("required target abacus did not run: no abacus here")));
}

TEST_F(Command, AcceptRefusesAFailedRunAndChangesNothing) {
  accept_first_run();
  const std::string before = contents("results/baselines/baseline.json");
  ASSERT_THAT(gate("tail"), exits(1));
  EXPECT_THAT(kernelgate("accept run.json"), exits(1, "", HasSubstr(kSubject)));
  EXPECT_EQ(contents("results/baselines/baseline.json"), before);
}

TEST_F(Command, ABadKernelCostsOneRecordAndGetsNoTime) {
  const std::vector<std::tuple<const char*, Status, const char*>> faults{
      {"crash", Status::crashed, "SIGSEGV"},
      {"throw", Status::failed, "no such luck"},
      {"tail", Status::failed, "4 of 4100 elements wrong"},
      {"tires", Status::failed, "in the timed calls"}};
  for (const auto& [fault, status, reason] : faults) {
    ASSERT_THAT(kernelgate("run --json --op matmul --shape 4x8:8x1025", fault), exits(1));
    auto by_variant = records();
    EXPECT_EQ(by_variant["subject"].status, status) << fault;
    EXPECT_THAT(by_variant["subject"].reason, HasSubstr(reason));
    EXPECT_EQ(by_variant["subject"].timing.time_ns, std::nullopt);
    EXPECT_NE(by_variant["steady"].timing.time_ns, std::nullopt);
    EXPECT_EQ(by_variant["absent"].status, Status::unavailable);
  }
}

TEST_F(Command, AHangOrALeakEndsItsSweepOnly) {
  EXPECT_THAT(kernelgate("run --variant subject --workload edges --timeout 0.2", "hang"),
              exits(1, HasSubstr("time limit of 0.2 s")));
  EXPECT_THAT(kernelgate(std::string("run --no-timing --timeout 600") + kCase, "leak"),
              exits(1, AllOf(HasSubstr("memory limit"), HasSubstr("1 crashed, 1 ok"))));
}

TEST_F(Command, AKernelsPrintingStaysOutOfTheJson) {
  ASSERT_THAT(kernelgate(std::string("run --json --no-timing") + kCase, "chatter"),
              exits(0, testing::_, HasSubstr("not JSON")));
  EXPECT_EQ(records()["subject"].status, Status::ok);
}

TEST_F(Command, AKnownFailureIsNotTimedAndIsReportedOncePassing) {
  configure(
      "[[known_failure]]\nop = 'matmul'\nvariant = 'subject'\nproblems = ['64X256:256X65']\nkinds "
      "= ['wrong_value', 'non_finite']\nreason = 'theirs'");
  ASSERT_THAT(kernelgate(std::string("run --json") + kCase, "tail"), exits(0));
  EXPECT_EQ(records()["subject"].status, Status::known_failure);
  EXPECT_EQ(records()["subject"].timing.time_ns, std::nullopt);
  EXPECT_THAT(kernelgate("run --no-timing --op matmul --shape 4x4:4x9", "tail"), exits(1));
  EXPECT_THAT(kernelgate(std::string("run --no-timing") + kCase, "crash"), exits(1));
  EXPECT_THAT(
      kernelgate(std::string("run --no-timing") + kCase),
      exits(0, HasSubstr("kernelgate.toml:2: the known failure of matmul/subject now passes")));
}

TEST_F(Command, AFailureSaysHowToReplayIt) {
  EXPECT_THAT(gate("tail"),
              exits(1, AllOf(HasSubstr(std::string("replay: kernelgate explain ") + kSubject),
                             Not(HasSubstr("These errors match")))));
}

TEST_F(Command, ExplainShrinksNamesAndDumps) {
  EXPECT_THAT(kernelgate(std::string("explain --dump tensors ") + kSubject, "tail"),
              exits(1, AllOf(HasSubstr("the last column"), HasSubstr("...#\n"),
                             HasSubstr("smallest failing shape: 1x1:1x9\n"))));
  std::ifstream file(folder.path() / "tensors/actual.npy", std::ios::binary);
  std::string header;
  std::getline(file, header);
  EXPECT_THAT(header, HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (64, 65,), }"));
  EXPECT_EQ(std::filesystem::file_size(folder.path() / "tensors/actual.npy"), 128U + 64 * 65 * 4);
  EXPECT_THAT(kernelgate(std::string("explain ") + kSubject, "crash"),
              exits(1, HasSubstr("smallest failing shape: 1x1:1x5\n")));
  EXPECT_THAT(kernelgate(std::string("explain ") + kSubject),
              exits(0, HasSubstr("within its limits")));
}

TEST_F(Command, ExploringTriesFreshSeedsAndStopsAtAFailure) {
  EXPECT_THAT(kernelgate("run --explore 0.01 --seed 40 --variant steady"),
              exits(0, HasSubstr("explored seeds 40 to 4")));
  EXPECT_THAT(kernelgate("run --explore 1000 --seed 40 --variant subject --out run.json", "tail"),
              exits(1, AllOf(HasSubstr(" --seed 40\n"), HasSubstr("seeds 40 to 40"))));
}

TEST_F(Command, BadInputGetsOneLineAndWritesNothing) {
  folder.write("shapes", "2x2:2x2\n\n2x3:4x5\n");
  folder.write("vast", "\n1000000x1000000:1000000x1000000");
  folder.write("cut/baseline.json", "{\"format\":1,\"baseline\":true,\"records\":[\n");
  const std::vector<std::pair<const char*, const char*>> cases{
      {"run --op matmul --shapes shapes", "shapes:3: bad matmul shape '2x3:4x5': the Ks disagree"},
      {"run --op matmul --shapes vast",
       "vast:2: 1000000x1000000:1000000x1000000 is too large for this machine"},
      {"run --shape 2x2:2x2", "need exactly one --op"},
      {"run --op matmull", "no suite has the op 'matmull'"},
      {"run --workload resnet", "unknown workload"},
      {"run --variant '('", "not a regular expression"},
      {"run --suite /bin/true", "did not start as a kernelgate suite"},
      {"run --suite absent", "cannot start"},
      {"run --frobnicate", "--frobnicate"},
      {"gate --baseline cut", "baseline.json:2: the file is truncated"}};
  for (const auto& [arguments, message] : cases) {
    const Result result = kernelgate(std::string(arguments) + " --out run.json");
    EXPECT_THAT(result, exits(2, "", HasSubstr(message)));
    EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
  }
  EXPECT_THAT(kernelgate("run --variant nobody --out run.json"),
              exits(3, HasSubstr("no case matches")));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "run.json"));
  EXPECT_THAT(kernelgate("run --no-timing --op matmul --shapes vast --shape 2x2:2x2"),
              exits(0, HasSubstr("vast:2")));
}

TEST_F(Command, TheConfigHoldsWorkloadsAndThresholds) {
  folder.write("shapes/ours.txt", "3x3:3x3\n");
  configure(
      "workloads = ['ours']\n[workload.Ours]\nmatmul = ['64x256:256x65']\n[workload.filed]\nmatmul "
      "= 'shapes/ours.txt'\n"
      "[workload.typo]\nmatmull = ['1x1:1x1']\n[[threshold]]\nid = '/subject/'\nerror_growth = "
      "100");
  EXPECT_THAT(kernelgate("list"), exits(0, AllOf(HasSubstr(kSubject), Not(HasSubstr("edges")))));
  EXPECT_THAT(kernelgate("list --workload filed"), exits(0, HasSubstr("steady/3x3:3x3")));
  EXPECT_THAT(kernelgate("list --workload typo"),
              exits(2, "", HasSubstr("kernelgate.toml:8: no suite has the op 'matmull'")));
  accept_first_run();
  EXPECT_THAT(gate("drift"), exits(0));
}

TEST_F(Command, OwnTensorsAreCheckedTimedAndReplayed) {
  const auto save = [&](double value) {
    write_npy(folder.path() / "a b.npy",
              Tensor::generate(f16, 6, [&](Index) { return value; }).view(),
              std::array<Index, 2>{2, 3});
  };
  const std::string run = "run --json --op matmul --shape 2x3:3x9 --tensor 'a=a b.npy'";
  save(1);
  ASSERT_THAT(kernelgate(run), exits(0));
  const Record first = records()["subject"];
  EXPECT_NE(first.timing.time_ns, std::nullopt);
  EXPECT_EQ(first.accuracy.figures.at(0).probe, "given");
  save(2);
  ASSERT_THAT(kernelgate(run, "tail"), exits(1));
  const Record second = records()["subject"];
  EXPECT_NE(second.id(), first.id());
  EXPECT_THAT(kernelgate(second.accuracy.failures.at(0).replay.substr(sizeof "kernelgate"), "tail"),
              exits(1, HasSubstr("2 of 18 elements wrong")));
  EXPECT_THAT(kernelgate("run --op matmul --shape 3x2:2x9 --tensor 'a=a b.npy'"),
              exits(2, "", HasSubstr("a must have the shape [3, 2], not [2, 3]")));
}

TEST_F(Command, TheConfigAndOpsAreReadInAnyLetterCase) {
  configure(
      "Workloads = ['OURS']\nREQUIRED_TARGETS = ['CPU']\n[Workload.Ours]\nMatMul = ['3X4:4X5']\n");
  EXPECT_THAT(kernelgate("run --no-timing --op MATMUL"),
              exits(0, HasSubstr("matmul/steady/3x4:4x5")));
  configure("[[Threshold]]\nid = 'a'\nID = 'b'\n");
  EXPECT_THAT(kernelgate("list"),
              exits(2, "", HasSubstr("kernelgate.toml:4: 'id' is given twice")));
  configure("[[Threshold]]\nID = 'a'\nSlowdown = 0\n");
  EXPECT_THAT(kernelgate("list"), exits(2, "", HasSubstr("kernelgate.toml:4: 'slowdown'")));
}

TEST_F(Command, ShapesCanComeFromAPipe) {
  EXPECT_THAT(
      shell("echo 3x4:4x5 | " + shell_word(KG_COMMAND) + " list --op matmul --shapes /dev/stdin"),
      exits(0, HasSubstr("matmul/steady/3x4:4x5")));
}

TEST_F(Command, GoogleBenchmarksVariablesDoNotReachWorkers) {
  EXPECT_THAT(start("env", "BENCHMARK_REPORT_AGGREGATES_ONLY=true BENCHMARK_OUT=stray " +
                               shell_word(KG_COMMAND) + " run" + kCase),
              exits(0));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "stray"));
}

TEST_F(Command, ASuiteIsAGoogleTestProgram) {
  EXPECT_THAT(start(KG_SAMPLE_SUITE, "--gtest_list_tests"),
              exits(0, AllOf(HasSubstr("matmul/subject.\n  edges"), HasSubstr("64x64_64x64"))));
  EXPECT_THAT(
      start(KG_SAMPLE_SUITE, kCase, "crash"),
      exits(1, AllOf(HasSubstr("[  PASSED  ] 1 test"), HasSubstr("[  FAILED  ] matmul/subject"),
                     HasSubstr("[  SKIPPED ] matmul/absent"))));
  EXPECT_THAT(start(KG_SAMPLE_SUITE, std::string("--gtest_filter='*steady*'") + kCase, "crash"),
              exits(0));
}

TEST_F(Command, ASuiteByItselfHonoursRequiredTargets) {
  const auto suite = [&](const std::string& variables, const std::string& options) {
    return start("env", fmt::format("{} {} --op matmul --shape 2x2:2x2 {}", variables,
                                    shell_word(KG_SAMPLE_SUITE), options));
  };
  EXPECT_THAT(suite("", "--variant absent"), exits(3));
  EXPECT_THAT(suite("GTEST_TOTAL_SHARDS=9 GTEST_SHARD_INDEX=8", ""), exits(0));
  configure("required_targets = ['cpu', 'abacus']");
  EXPECT_THAT(suite("", ""), exits(3, HasSubstr("[  FAILED  ] required_targets.abacus")));
  EXPECT_THAT(suite("", "--gtest_filter=required_targets.cpu"), exits(0));
  EXPECT_THAT(suite("SAMPLE_FAULT=throw", ""), exits(1));
  EXPECT_THAT(suite("", "--benchmark_filter=steady"),
              exits(3, testing::_, HasSubstr("abacus did not run")));
  configure("required_targets = ['sse4']");
  EXPECT_THAT(suite("", ""), exits(3, HasSubstr("no suite has a variant for it")));
  EXPECT_THAT(kernelgate(std::string("run --no-timing") + kCase), exits(3));
}

TEST_F(Command, AbsentHardwareIsNoErrorInGoogleBenchmarksOutput) {
  EXPECT_THAT(
      start(KG_SAMPLE_SUITE,
            std::string("--benchmark_filter='absent|steady' --benchmark_format=json") + kCase),
      exits(0, Not(HasSubstr("error_occurred")), HasSubstr("matmul/absent is unavailable")));
}

TEST_F(Command, ASuiteIsAGoogleBenchmarkProgram) {
  const std::string arguments =
      std::string("--benchmark_filter=subject --benchmark_format=json") + kCase;
  EXPECT_THAT(start(KG_SAMPLE_SUITE, arguments),
              exits(0, AllOf(HasSubstr(kSubject), HasSubstr("FLOP/s"),
                             HasSubstr("bytes_per_second"), HasSubstr("error_rms"))));
  EXPECT_THAT(start(KG_SAMPLE_SUITE, arguments, "tail"),
              exits(1, AllOf(HasSubstr("error_occurred"), Not(HasSubstr("FLOP/s")))));
}

TEST_F(Command, EveryBuiltInWorkloadReads) {
  folder.write("kernelgate.toml", "");
  for (const char* workload :
       {"edges", "smoke", "resnet50", "mobilenet", "unet", "bert", "layers"}) {
    EXPECT_THAT(kernelgate(std::string("list --variant f32_eigen --workload ") + workload),
                exits(0, AllOf(HasSubstr("ready"), Not(HasSubstr("unsupported")))));
  }
}

TEST_F(Command, ReadsBenchdnnsOwnFiles) {
  const char* data = std::getenv("KERNELGATE_TEST_DATA");
  if (data == nullptr)
    GTEST_SKIP() << "set KERNELGATE_TEST_DATA to a folder that holds benchdnn/OP/*";
  folder.write("kernelgate.toml", "");
  for (const char* op : {"conv", "deconv", "matmul", "pool"}) {
    // Only the Highway variants pool.
    const bool is_pool = std::string_view(op) == "pool";
    if (is_pool && kernelgate("list --op pool").code != 0) continue;
    for (const auto& file :
         std::filesystem::directory_iterator(std::filesystem::path(data) / "benchdnn" / op)) {
      const Result result = kernelgate(
          fmt::format("list --variant 'f32_eigen{}' --op {} --shapes {}",
                      is_pool ? "|f32_(sse4|neon)" : "", op, shell_word(file.path().string())));
      EXPECT_THAT(result, exits(0, HasSubstr("ready")));
      if (file.path().filename() == "shapes_resnet_50") {
        EXPECT_EQ(std::ranges::count(result.out, '\n'), 1 + 20);
      }
    }
  }
}

}  // namespace
}  // namespace kg
