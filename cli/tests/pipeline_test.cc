// Shards, histories and bisection, as a pipeline uses them.
#include "cli/tests/command_fixture.h"
#include "history/sample_runs.h"

namespace kg {
namespace {

const std::string kPacedCase = "matmul/paced/32x64:64x65";

class Pipeline : public Command {
 protected:
  void run_shards(int count, const std::string& options, const std::string& fault = "") const {
    for (int i = 1; i <= count; ++i) {
      ASSERT_THAT(kernelgate(fmt::format("run --no-timing --shard {0}/{1} --out s{0}.json {2}", i,
                                         count, options),
                             fault),
                  exits(0));
    }
  }
  void write_run(const std::string& name, const std::string& commit, double time) const {
    folder.write(name, run_text(sample_run(commit, {sample_record("v", "p", time)})));
  }
};

TEST_F(Pipeline, ShardsMergeIntoTheWholeRun) {
  const std::string shapes = "--op matmul --shape 64x256:256x65 --shape 2x2:2x2 --shape 9x9:9x9";
  ASSERT_THAT(kernelgate("run --no-timing --out whole.json " + shapes), exits(0));
  ASSERT_THAT(kernelgate("accept whole.json"), exits(0));
  run_shards(3, shapes);
  for (const char* name : {"s1.json", "s2.json", "s3.json"})
    EXPECT_THAT(stored(name).records, testing::SizeIs(3));
  ASSERT_THAT(kernelgate("merge s3.json s1.json s2.json --out run.json"), exits(0));
  EXPECT_EQ(stored("run.json").records, stored("whole.json").records);
  EXPECT_THAT(kernelgate("diff results/baselines run.json"), exits(0));

  for (const char* files :
       {"s1.json s3.json", "s1.json s1.json s3.json", "s1.json lost.json s3.json"}) {
    EXPECT_THAT(kernelgate(fmt::format("merge {} --out run.json", files)),
                exits(3, HasSubstr("shard 2 of 3 is missing")));
  }
  EXPECT_THAT(kernelgate("diff results/baselines run.json"), exits(3));
  EXPECT_THAT(kernelgate("accept run.json"), exits(3));
  EXPECT_THAT(kernelgate("merge s1.json s2.json s3.json s2.json --out run.json"),
              exits(2, "", HasSubstr("both shard 2")));
  kg::Run other = stored("s2.json");
  other.commit = "another";
  folder.write("s2.json", run_text(other));
  EXPECT_THAT(kernelgate("merge s1.json s2.json s3.json --out run.json"),
              exits(3, HasSubstr("s2.json is of commit another")));
}

TEST_F(Pipeline, AShardAnswersOnlyForItsOwnCasesEvenIfItHasNone) {
  configure("workloads = ['ours']\n[workload.ours]\nmatmul = ['2x2:2x2']");
  run_shards(5, "");
  ASSERT_THAT(kernelgate("merge s?.json --out run.json"),
              exits(0, HasSubstr("2 ok, 1 unavailable")));
  ASSERT_THAT(kernelgate("accept run.json"), exits(0, HasSubstr("2 added")));
  EXPECT_THAT(kernelgate("accept s2.json"), exits(3, "", HasSubstr("only shard 2 of 5")));
  EXPECT_THAT(kernelgate("accept s2.json --allow-shard"), exits(0, HasSubstr("0 removed")));
  EXPECT_THAT(kernelgate("diff results/baselines s2.json"),
              exits(3, HasSubstr("only shard 2 of 5")));
  EXPECT_THAT(kernelgate("gate --no-timing --shard 2/5"), exits(3, HasSubstr("only shard 2 of 5")));
  for (const char* shard : {"1/5", "2/5", "5/5"})
    EXPECT_THAT(kernelgate(fmt::format("gate --no-timing --allow-shard --shard {}", shard)),
                exits(0));
  EXPECT_THAT(kernelgate("run --shard 0/2"), exits(2));
  EXPECT_THAT(kernelgate("run --shard 1/2 --variant nobody"), exits(3));
}

TEST_F(Pipeline, AFailureOutranksAMissingShard) {
  kernelgate(std::string("run --no-timing --shard 1/2 --variant subject --out s1.json") + kCase,
             "tail");
  EXPECT_THAT(kernelgate("merge s1.json --out run.json"),
              exits(1, HasSubstr("shard 2 of 2 is missing")));
}

// With no baseline, so that the shards must carry what they measured on the base.
TEST_F(Pipeline, MergedShardsGetTheVerdictOfTheWholeGate) {
  write_suite("base", "a=100,b=400");
  const std::string gate = "gate --suite head --against-suite base --op matmul --shape 32x64:64x65";
  const auto verdicts = [&](const char* paces, const char* fault) {
    write_suite("head", paces, fault);
    const Result whole = kernelgate(gate);
    for (int i = 1; i <= 3; ++i)
      kernelgate(fmt::format("{} --shard {}/3 --out s{}.json", gate, i, i));
    kernelgate("merge s1.json s2.json s3.json --out run.json");
    const Result merged = kernelgate("diff run.json");
    const std::string verdict = merged.out.substr(merged.out.rfind('\n', merged.out.size() - 2));
    EXPECT_THAT(whole, exits(merged.code, HasSubstr(verdict)));
    return merged.code;
  };
  EXPECT_EQ(verdicts("a=100,b=400", ""), 0);
  EXPECT_EQ(verdicts("a=100,b=400", "drift"), 1);
  EXPECT_EQ(verdicts("a=100", ""), 3);
  EXPECT_EQ(verdicts("c=100,d=500", ""), 1);
  EXPECT_THAT(kernelgate("merge s1.json s2.json s3.json --out run.json"),
              exits(1, HasSubstr("slower matmul/d")));
}

TEST_F(Pipeline, TheGateWritesItsReportsWhenItFails) {
  accept_first_run();
  ASSERT_THAT(
      kernelgate(
          std::string("gate --no-timing --markdown s.md --junit j.xml --csv c.csv --html r.html") +
              kCase,
          "drift"),
      exits(1));
  EXPECT_THAT(contents("s.md"), AllOf(testing::StartsWith("## kernelgate: FAIL: 1 less accurate"),
                                      HasSubstr(kSubject)));
  EXPECT_THAT(contents("j.xml"), HasSubstr(R"(tests="3" failures="1" errors="0" skipped="1")"));
  EXPECT_THAT(contents("c.csv"), HasSubstr(",worse,,,fail\r\n"));
  EXPECT_THAT(contents("r.html"), HasSubstr("1 less accurate"));
}

TEST_F(Pipeline, GoogleBenchmarkFilesMakeAHistory) {
  for (int i = 0; i < 8; ++i) {
    folder.write(
        "b.json",
        fmt::format(R"({{"benchmarks":[{{"name":"sort/8","real_time":{},"time_unit":"us"}}]}})",
                    i < 5 ? 2 : 3));
    ASSERT_THAT(kernelgate(fmt::format("publish b.json --store store --commit c{}", i)),
                exits(0, HasSubstr("1 added")));
  }
  EXPECT_THAT(kernelgate("publish b.json --store store"), exits(2, "", HasSubstr("give --commit")));
  folder.write("store/torn.json", "{");
  EXPECT_THAT(kernelgate("changes --store store"),
              exits(0, AllOf(HasSubstr("+50.0%"), HasSubstr("c4..c5")), HasSubstr("torn.json")));
  EXPECT_THAT(kernelgate("dashboard --store store --out site"), exits(0, "site/index.html\n"));
  EXPECT_THAT(kernelgate("changes --store nowhere"), exits(2));
}

TEST_F(Pipeline, PublishersShareABranchAndTouchNoCheckout) {
  make_repository();
  commit(100);
  ASSERT_THAT(shell("git clone -q --bare . remote.git; for n in 1 2 3 4; do git clone -q "
                    "remote.git clone$n; done"),
              exits(0));
  for (int i = 1; i <= 4; ++i) write_run(fmt::format("r{}.json", i), fmt::format("c{}", i), 10);
  const std::string publish =
      shell_word(KG_COMMAND) + " publish r$n.json --repo clone$n --store store$n --branch history";
  ASSERT_THAT(shell("for n in 1 2 3; do " + publish +
                    " & jobs=\"$jobs $!\"; done; for job in $jobs; do wait $job; done"),
              exits(0));
  ASSERT_THAT(shell("n=4; " + publish), exits(0));
  EXPECT_THAT(kernelgate("changes --store store4"), exits(0, HasSubstr("over 4 commits")));
  const Result tip = shell("git -C remote.git rev-parse history");
  EXPECT_THAT(shell("n=4; rm -r store4; " + publish),
              exits(0, HasSubstr("0 added, 1 there already")));
  EXPECT_THAT(shell("git -C remote.git rev-parse history; git -C clone1 status --short"),
              exits(0, tip.out));
  EXPECT_THAT(kernelgate("publish r1.json --repo clone1 --store store1 --branch main"),
              exits(2, "", HasSubstr("something other than a history")));
}

TEST_F(Pipeline, BisectsEachSymptomPastCommitsThatDoNotBuild) {
  make_repository();
  const auto broken = [&](double pace, const char* fault) {
    folder.write("broken", "");
    commit(pace, fault);
    std::filesystem::remove(folder.path() / "broken");
  };
  const std::string good = commit(100);
  commit(102);
  for (int i = 0; i < 3; ++i) broken(102, "");
  commit(102);
  const std::string slow = commit(130, "", "Slow down");
  const std::string before_drift = commit(130);
  const std::string drift = commit(130, "drift");
  broken(130, "drift");
  commit(130, "crash");
  const auto bisect = [&](const std::string& from, const std::string& to,
                          const char* options = "") {
    return kernelgate(fmt::format("bisect {} {} {} {}", kPacedCase, from, to, options));
  };
  EXPECT_THAT(bisect(good, before_drift),
              exits(0, HasSubstr(slow + " Slow down"), HasSubstr("does not build")));
  EXPECT_THAT(bisect(good, drift, "--json"),
              exits(0, HasSubstr(fmt::format(R"({{"commit":"{}","metric":"error")", drift))));
  EXPECT_THAT(bisect(good, drift, "--time"), exits(0, HasSubstr(slow)));
  EXPECT_THAT(bisect(drift, "HEAD"), exits(3, HasSubstr("is among")));
  EXPECT_THAT(bisect(slow, before_drift), exits(3, HasSubstr("no worse")));
  EXPECT_THAT(bisect(drift, good), exits(2, "", HasSubstr("must be an ancestor")));
  EXPECT_THAT(shell("git status --short --branch"), exits(0, "## main\n"));
}

TEST_F(Pipeline, BisectsAcrossARename) {
  make_repository();
  const std::string good = commit(100);
  commit(100);
  const std::string culprit = commit(300);
  commit(300, "repaced");
  commit(300, "repaced");
  EXPECT_THAT(kernelgate(fmt::format("bisect matmul/paced_anew/32x64:64x65 {} HEAD", good)),
              exits(0, HasSubstr(culprit)));
}

TEST_F(Pipeline, BisectsAHistoryWithMerges) {
  make_repository();
  const auto branch_off = [&](const char* name) {
    ASSERT_THAT(shell(fmt::format("git checkout -q -b {}", name)), exits(0));
  };
  const auto merge = [&](const char* name) {
    ASSERT_THAT(shell(fmt::format("git checkout -q main; git merge -q --no-ff -m Merge {}", name)),
                exits(0));
  };
  commit(400);
  branch_off("old");
  for (int i = 0; i < 4; ++i) commit(400);
  ASSERT_THAT(shell("git checkout -q main"), exits(0));
  const std::string good = commit(100);
  merge("old");
  branch_off("topic");
  commit(100);
  const std::string culprit = commit(300);
  commit(300);
  merge("topic");
  commit(300);
  EXPECT_THAT(kernelgate(fmt::format("bisect {} {} HEAD", kPacedCase, good)),
              exits(0, HasSubstr(culprit)));
}

}  // namespace
}  // namespace kg
