// The command on faulty CUDA kernels, through the CUDA device on the emulator.
#include "cli/command_fixture.h"

namespace kg {
namespace {

class Gpu : public Command {
 protected:
  Result on_gpu(const std::string& arguments, const std::string& environment = "") const {
    return start("env",
                 fmt::format("LD_LIBRARY_PATH={} {} {} {} --op matmul", shell_word(KG_NVML_FOLDER),
                             environment, shell_word(KG_COMMAND), arguments));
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
  EXPECT_THAT(all.at("tf32").hint, HasSubstr("operands = kg::tf32"));
}

TEST_F(Gpu, WarmColdAndPairedTimesComeWithTheClocks) {
  for (const char* command : {"run", "run --cold", "compare"}) {
    ASSERT_THAT(
        on_gpu(command + std::string(" --json --out run.json --variant none --shape 2x8:8x4")),
        exits(0));
    const kg::Run run = read_run(folder.path() / "run.json");
    EXPECT_TRUE(run.records.at(0).time_ns);
    EXPECT_EQ(run.records.at(0).clocks, (Clocks{1000, 2000, {"power cap"}}));
    EXPECT_THAT(run.notes, testing::Contains(HasSubstr("throttled while 1 case(s)")));
  }
}

TEST_F(Gpu, AWorkerServesManyRounds) {
  write_program("suite", fmt::format("echo >>starts; exec {} \"$@\"", shell_word(KG_SAMPLE_SUITE)));
  ASSERT_THAT(on_gpu("compare --out run.json --suite suite --variant none --shape 2x8:8x4"),
              exits(0));
  const Index rounds = std::ssize(read_run(folder.path() / "run.json").records.at(0).samples_ns);
  EXPECT_GE(rounds, 5);
  // Planning and checking start it too.
  EXPECT_EQ(std::ssize(contents("starts")), 2 + divide_up(rounds, 16));
}

TEST_F(Gpu, SanitizingNamesTheToolAndTheShape) {
  write_program("compute-sanitizer", R"(request=$(cat)
echo "$request" | "$7" "$8" || exit 9
echo "========= COMPUTE-SANITIZER"
case "$2 $request" in racecheck*'"4x257:257x11"'*)
  echo "========= Error: Race reported"; echo "=========     at row_product"; exit 1
esac)");
  ASSERT_THAT(on_gpu("run --json --sanitize --no-timing --variant none --workload edges",
                     "PATH=.:\"$PATH\""),
              exits(1));
  const Failure failure = records().at("none").failures.at(0);
  EXPECT_EQ(failure.message, "racecheck: Error: Race reported at row_product");
  EXPECT_EQ(failure.problem, "4x257:257x11");
  EXPECT_THAT(failure.replay, HasSubstr("run --sanitize"));
  EXPECT_THAT(on_gpu("run --sanitize --variant none --shape 2x8:8x4", "PATH=.:\"$PATH\""),
              exits(0));
  EXPECT_THAT(on_gpu("run --sanitize --variant none --shape 2x8:8x4", "PATH=/nowhere"),
              exits(2, testing::_, HasSubstr("cannot start compute-sanitizer")));
}

}  // namespace
}  // namespace kg
