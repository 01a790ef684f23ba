// The command on faulty CUDA kernels, through the CUDA device on the emulator.
#include "cli/tests/command_fixture.h"

namespace kg {
namespace {

class Gpu : public Command {
 protected:
  Result on_gpu(const std::string& arguments, const std::string& environment = "") const {
    return start("env",
                 fmt::format("LD_LIBRARY_PATH={} {} {} {} --op matmul", shell_word(KG_NVML_FOLDER),
                             environment, shell_word(KG_COMMAND), arguments));
  }
  // With the stand-in for compute-sanitizer, which behaves as `behaviour` says.
  Result sanitized(const std::string& arguments, const std::string& behaviour = "") const {
    write_program("compute-sanitizer", fmt::format("exec {} \"$@\"", shell_word(KG_SANITIZER)));
    return on_gpu("run --json --sanitize --no-timing " + arguments,
                  "PATH=.:\"$PATH\" SANITIZER_BEHAVIOUR=" + behaviour);
  }
  // A suite that adds a line to the file `starts` each time that it starts.
  void write_counted_suite(const std::string& name, const std::string& environment = "") const {
    write_program(name, fmt::format("echo >>starts; {} exec {} \"$@\"", environment,
                                    shell_word(KG_SAMPLE_SUITE)));
  }
  void write_program(const std::string& name, const std::string& script) const {
    std::filesystem::permissions(folder.write(name, "#!/bin/sh\n" + script),
                                 std::filesystem::perms::owner_all);
  }
};

TEST_F(Gpu, EachFaultCostsOneRecord) {
  ASSERT_THAT(on_gpu("run --json --no-timing --shape 5x300:300x67"), exits(1));
  const auto all = records();
  EXPECT_EQ(all.at("none").status, Status::ok) << all.at("none").reason;
  for (const auto& [variant, reason] :
       std::map<std::string, std::string>{{"fp16_sums", "wrong_value"},
                                          {"tf32", "wrong_value"},
                                          {"no_barrier", "non_finite"},
                                          {"overrun", "out of bounds"},
                                          {"over_read", "out of bounds"},
                                          {"misaligned", "the GPU faulted: misaligned address"},
                                          {"side_stream", "outside context.stream()"},
                                          {"default_stream", "outside context.stream()"},
                                          {"waits", "no graph can hold it"},
                                          {"refused_launch", "a launch: invalid configuration"}}) {
    EXPECT_TRUE(all.at(variant).is_failure()) << variant;
    EXPECT_THAT(all.at(variant).reason, HasSubstr(reason)) << variant;
  }
  EXPECT_EQ(all.at("misaligned").status, Status::crashed);
  EXPECT_THAT(all.at("tf32").accuracy.hint, HasSubstr("operands = kg::tf32"));
  for (const char* variant : {"misaligned", "over_read", "refused_launch"})
    EXPECT_EQ(all.at(variant).accuracy.hint, "") << variant;
}

TEST_F(Gpu, AnOrdinaryKernelNeedsOneDeclarationWhichItsFailureSuggests) {
  ASSERT_THAT(on_gpu("run --json --shape 2x8:8x4 --variant 'stream|waits|exits|allocates'"),
              exits(1));
  const auto all = records();
  for (const std::string habit :
       {"side_stream", "default_stream", "waits", "exits_on_error", "allocates"}) {
    EXPECT_TRUE(all.at(habit).is_failure()) << habit;
    EXPECT_THAT(all.at(habit).accuracy.hint, HasSubstr(".needs = {.synchronous = true}")) << habit;
    const Record& declared = all.at("declared_" + habit);
    EXPECT_EQ(declared.status, Status::ok) << declared.reason;
    EXPECT_TRUE(declared.timing.time_ns) << habit;
  }
  for (const char* command : {"run --cold", "compare"}) {
    ASSERT_THAT(on_gpu(command + std::string(" --out run.json --variant declared --shape 2x8:8x4")),
                exits(0));
    for (const Record& record : stored("run.json").records) EXPECT_TRUE(record.timing.time_ns);
  }
}

TEST_F(Gpu, ASweepEndsOnceItHasCostAFewContexts) {
  ASSERT_THAT(on_gpu("run --json --variant misaligned --workload edges"), exits(1));
  EXPECT_THAT(records().at("misaligned").accuracy.failures.size(),
              AllOf(testing::Ge(4), testing::Lt(8)));
}

TEST_F(Gpu, AnExclusiveGpuGetsOneWorker) {
  ASSERT_THAT(on_gpu("run --json --variant none --workload edges --shape 2x8:8x4",
                     "KERNELGATE_EMULATOR_EXCLUSIVE=lock"),
              exits(0));
  for (const Record& record : stored("out").records) EXPECT_EQ(record.status, Status::ok);
}

TEST_F(Gpu, AContextThatCannotBeMadeIsAGapAndNoFaultOfTheKernel) {
  const std::string held_by_another = "KERNELGATE_EMULATOR_EXCLUSIVE=lock flock lock";
  ASSERT_THAT(on_gpu("run --json --variant none --workload edges", held_by_another), exits(3));
  EXPECT_EQ(records().at("none").status, Status::unavailable);
  EXPECT_THAT(stored("out").incomplete, testing::Contains(HasSubstr("cannot make a CUDA context")));

  // Pairing needs two at once.
  EXPECT_THAT(on_gpu(fmt::format("gate --allow-new-variants --variant none --shape 2x8:8x4 "
                                 "--against-suite {}",
                                 shell_word(KG_SAMPLE_SUITE)),
                     "KERNELGATE_EMULATOR_EXCLUSIVE=lock"),
              exits(3, HasSubstr("cannot make a CUDA context")));
}

TEST_F(Gpu, WarmColdAndPairedTimesComeWithTheClocks) {
  for (const char* command : {"run", "run --cold", "compare"}) {
    ASSERT_THAT(
        on_gpu(command + std::string(" --json --out run.json --variant none --shape 2x8:8x4")),
        exits(0));
    const kg::Run run = read_run(folder.path() / "run.json");
    EXPECT_TRUE(run.records.at(0).timing.time_ns);
    EXPECT_EQ(run.records.at(0).timing.clocks, (Clocks{1000, 2000, {"power cap"}}));
    EXPECT_THAT(run.notes, testing::Contains(HasSubstr("throttled while 1 case(s)")));
  }
}

TEST_F(Gpu, AWorkerServesManyRounds) {
  write_counted_suite("suite");
  ASSERT_THAT(on_gpu("compare --out run.json --suite suite --variant none --shape 2x8:8x4"),
              exits(0));
  const Index rounds =
      std::ssize(read_run(folder.path() / "run.json").records.at(0).timing.samples_ns);
  EXPECT_GE(rounds, 5);
  // Planning and checking start it too.
  EXPECT_EQ(std::ssize(contents("starts")), 2 + divide_up(rounds, 16));
}

TEST_F(Gpu, EachPairThatConfirmsASlowdownHasProcessesOfItsOwn) {
  write_counted_suite("base");
  write_program("head",
                fmt::format("PACED_MICROSECONDS=2000 exec {} \"$@\"", shell_word(KG_SAMPLE_SUITE)));
  on_gpu(
      "gate --out run.json --allow-new-variants --suite head --against-suite base --variant paced "
      "--shape 1x1:1x1");
  const TimeChange change =
      stored("run.json").records.at(0).timing.paired.value_or(Paired()).change;
  EXPECT_GT(change.pairs, 0);
  if (change.timing == Timing::slower) {
    EXPECT_GT(std::ssize(contents("starts")), change.pairs);
  }
}

TEST_F(Gpu, SanitizingNamesTheToolAndTheShape) {
  // The suite dies of the bad access, so the tool's exit code is the suite's.
  ASSERT_THAT(sanitized("--variant none --workload edges", "overrun"), exits(1));
  const Failure failure = records().at("none").accuracy.failures.at(0);
  EXPECT_EQ(failure.message, "memcheck: Invalid __global__ read of size 4 bytes at row_product");
  EXPECT_EQ(failure.problem, "4x257:257x11");
  EXPECT_THAT(failure.replay, HasSubstr("run --sanitize"));

  ASSERT_THAT(sanitized("--variant 'none|hidden_race' --shape 2x8:8x4"), exits(1));
  EXPECT_EQ(records().at("none").status, Status::ok);
  EXPECT_THAT(records().at("hidden_race").reason, HasSubstr("racecheck: Error: Race reported"));
  EXPECT_THAT(sanitized("--variant none --shape 2x8:8x4", "warns"),
              exits(1, HasSubstr("racecheck: Warning: Race reported")));
  EXPECT_THAT(on_gpu("run --sanitize --variant none --shape 2x8:8x4", "PATH=/nowhere"),
              exits(2, testing::_, HasSubstr("cannot start compute-sanitizer")));
}

TEST_F(Gpu, TheSanitizersOwnFailureIsAGapAndNoFaultOfTheKernel) {
  for (const auto& [behaviour, gap] :
       std::map<std::string, std::string>{{"unsupported", "known to be right"},
                                          {"fails", "Internal Sanitizer Error"},
                                          {"starves", "Failed to allocate"},
                                          {"hangs", "stopped at the time limit"}}) {
    const std::string limit = behaviour == "hangs" ? " --timeout 2" : "";
    ASSERT_THAT(sanitized("--variant none --shape 2x8:8x4" + limit, behaviour), exits(3));
    EXPECT_EQ(records().at("none").status, Status::ok);
    EXPECT_THAT(stored("out").incomplete, testing::ElementsAre(HasSubstr(gap)));
  }
}

}  // namespace
}  // namespace kg
