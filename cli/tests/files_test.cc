// What outputs may replace, and inputs as people have them.
#include "cli/tests/command_fixture.h"
#include "kernels/core/npy.h"

namespace kg {
namespace {

class Files : public Command {
 protected:
  void save(const std::string& name, const std::vector<Index>& dims, double value) const {
    write_npy(folder.path() / name,
              Tensor::generate(f32, product(dims), [&](Index) { return value; }).view(), dims);
  }
};

const std::string kRun = " --no-timing --op matmul --shape 2x3:3x9";

TEST_F(Files, NoOutputReplacesAnInputABaselineAnotherOutputOrAUsersFile) {
  EXPECT_THAT(kernelgate(std::string("run --out ") + kBaseline + kRun),
              exits(2, "", HasSubstr("the baseline")));
  run_and_accept(kRun);
  ASSERT_THAT(kernelgate("run --shard 1/2 --out shard.json" + kRun), exits(0));
  ASSERT_THAT(shell("ln -s run.json link.json; cp results/baselines/baseline.json copy.json"),
              exits(0));
  folder.write("notes.md", "# Notes\n## kernelgate: PASS\n");
  folder.write("package.json", R"({"name":"ours"})");
  folder.write("bench.json", R"({"benchmarks":[{"name":"a","real_time":1}]})");
  std::filesystem::create_symlink("new.json", folder.path() / "ahead");
  EXPECT_THAT(kernelgate("run --out new.json --html ahead"),
              exits(2, "", HasSubstr("also that of --out")));
  const std::vector<std::tuple<std::string, const char*, const char*>> refused{
      {std::string("gate --out ") + kBaseline, kBaseline, "the baseline"},
      {"run --out copy.json", "copy.json", "a baseline"},
      {"run --out package.json", "package.json", "not a run file"},
      {"run --out bench.json", "bench.json", "Google Benchmark's"},
      {"run --markdown notes.md", "notes.md", "not a summary"},
      {"run --html kernelgate.toml", "kernelgate.toml", "not a report"},
      {"run --junit run.json", "run.json", "not a JUnit report"},
      {"run --out run.json --csv link.json", "run.json", "also that of --out"},
      {"diff run.json run.json --csv run.json", "run.json", "an input"},
      {"merge run.json --out link.json", "run.json", "an input"},
      {"merge run.json --out shard.json", "shard.json", "a shard"}};
  for (const auto& [arguments, file, what] : refused) {
    const std::string before = contents(file);
    EXPECT_THAT(kernelgate(arguments), exits(2, "", HasSubstr(what))) << arguments;
    EXPECT_EQ(contents(file), before);
  }
}

TEST_F(Files, AnOutputReplacesAnEarlierOneOfItsKind) {
  folder.write("s.md", "");
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(
        kernelgate("run --out r.json --html r.html --markdown s.md --junit j.xml --csv c.csv" +
                   kRun),
        exits(0));
  }
}

TEST_F(Files, AnOutputMayBeStandardOutputOrAPipe) {
  for (const char* name : {"/dev/stdout", "-"}) {
    ASSERT_THAT(kernelgate(fmt::format("run --out {} --csv /dev/null{}", name, kRun)),
                exits(0, testing::_, HasSubstr("PASS")));
    EXPECT_EQ(records().size(), 3U);
  }
  EXPECT_THAT(shell(fmt::format("{0} run --out /dev/stdout{1} | {0} accept /dev/stdin",
                                shell_word(KG_COMMAND), kRun)),
              exits(0, HasSubstr("2 added")));
  EXPECT_THAT(kernelgate("run --out - --csv /dev/stdout" + kRun),
              exits(2, "", HasSubstr("also that of")));
}

TEST_F(Files, ADumpReplacesOnlyAnEarlierDump) {
  const std::string explain = "explain matmul/subject/2x3:3x9 --dump ";
  save("a.npy", {2, 3}, 7);
  EXPECT_THAT(kernelgate(explain + "."), exits(2, "", HasSubstr("is not from an earlier dump")));
  EXPECT_THAT(read_npy(folder.path() / "a.npy").values, testing::Each(7));
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(kernelgate(explain + "dump"), exits(0, HasSubstr("dump/*.npy")));
  EXPECT_THAT(kernelgate(explain + "dump --tensor a=dump/a.npy"),
              exits(2, "", HasSubstr("the input")));
}

TEST_F(Files, ADumpedFileThatTheUserHasChangedIsTheirs) {
  ASSERT_THAT(kernelgate("explain matmul/subject/2x3:3x9 --dump ."), exits(0));
  save("a.npy", {2, 3}, 7);
  EXPECT_THAT(kernelgate("explain matmul/subject/2x3:3x9 --dump ."), exits(2));
  EXPECT_THAT(read_npy(folder.path() / "a.npy").values, testing::Each(7));
}

TEST_F(Files, TensorsComeFromAnArchive) {
  save("a.npy", {2, 3}, 1);
  save("b.npy", {3, 9}, 2);
  const std::string zip = shell_word(KG_CMAKE) + " -E tar cf ";
  ASSERT_THAT(shell(zip + "both.npz --format=zip a.npy b.npy; cp a.npy arr_0.npy; " + zip +
                    "one.npz --format=zip arr_0.npy; head -c 100 both.npz >cut.npz"),
              exits(0));
  const auto id_with = [&](const std::string& tensors) {
    EXPECT_THAT(kernelgate("run --json " + tensors + kRun), exits(0));
    return records()["subject"].id();
  };
  const std::string id = id_with("--tensor a=a.npy --tensor b=b.npy");
  EXPECT_EQ(id_with("--tensor both.npz"), id);
  EXPECT_EQ(id_with("--tensor a=one.npz --tensor b=both.npz"), id);
  EXPECT_THAT(kernelgate("run --tensor both.npz" + kRun, "tail"),
              exits(1, HasSubstr("--tensor both.npz\n")));
  EXPECT_THAT(kernelgate("run --tensor c=both.npz" + kRun), exits(2, "", HasSubstr("it has a, b")));
  EXPECT_THAT(kernelgate("run --tensor cut.npz" + kRun),
              exits(2, "", HasSubstr("cut.npz: cannot read")));
}

}  // namespace
}  // namespace kg
