// That the head is this commit, and the base is the base.
#include "cli/tests/command_fixture.h"

namespace kg {
namespace {

class Checkouts : public Command {
 protected:
  Checkouts() { make_repository(); }

  Result against(const std::string& ref) const {
    return kernelgate("gate --against " + ref + kPaced);
  }
  void git(const std::string& script) const {
    ASSERT_THAT(shell("export GIT_ALLOW_PROTOCOL=file; " + script), exits(0));
  }
  kg::Run run(const std::string& options = "") const {
    EXPECT_THAT(kernelgate("run --no-timing --out run.json " + options + kPaced), exits(0));
    return stored("run.json");
  }
};

auto is_slower_by(const char* change) { return exits(1, HasSubstr(change)); }

TEST_F(Checkouts, RunAndGateBuildFirstUnlessToldNotTo) {
  commit(100);
  run();
  commit(400);
  EXPECT_THAT(kernelgate("gate --no-build --against HEAD~" + kPaced), exits(0));
  EXPECT_THAT(kernelgate("gate --suite built --against HEAD~" + kPaced), exits(0));
  EXPECT_THAT(against("HEAD~"), is_slower_by("+300.0%"));
  folder.write("broken", "");
  EXPECT_THAT(kernelgate("run" + kPaced), exits(2, "", HasSubstr("this checkout does not build")));
}

TEST_F(Checkouts, ABuildMayRunKernelgateItself) {
  write_suite("source", 100);
  folder.write(
      "kernelgate.toml",
      fmt::format("suites = ['built']\nbuild = \"cp source built && {} run --no-timing{}\"\n",
                  shell_word(KG_COMMAND), kPaced));
  EXPECT_THAT(kernelgate("run --no-timing" + kPaced), exits(0, testing::_, HasSubstr("PASS")));
}

TEST_F(Checkouts, ARunNamesTheProjectsCommitAndItsChanges) {
  const std::string first = commit(100);
  const ScratchFolder elsewhere;
  ASSERT_THAT(
      shell(fmt::format("here=$PWD; cd {}; {} run --no-timing --out \"$here/run.json\" "
                        "--config \"$here/kernelgate.toml\"{}",
                        shell_word(elsewhere.path().string()), shell_word(KG_COMMAND), kPaced)),
      exits(0));
  EXPECT_EQ(stored("run.json").commit, first);

  for (const char* name : {"src/report.json", "src/build/CMakeCache.txt", "src/build/generated.cc"})
    folder.write(name, "");
  ASSERT_THAT(kernelgate("accept run.json"), exits(0));
  EXPECT_FALSE(run().modified);
  git("git config status.showUntrackedFiles no");
  folder.write("src/new kernel.cc", "");
  EXPECT_THAT(run().modified_files, testing::ElementsAre("src/new kernel.cc"));
  for (const std::string& options :
       {std::string(), "--commit " + first, std::string("--commit HEAD")}) {
    EXPECT_THAT(kernelgate("publish run.json --store store " + options),
                exits(2, "", HasSubstr("uncommitted changes to " + first.substr(0, 12))));
  }
  commit(100);
  EXPECT_THAT(kernelgate("publish run.json --store store --commit HEAD"), exits(0));
}

TEST_F(Checkouts, ARunSaysWhenGitRefusesTheRepository) {
  commit(100);
  git("git config core.repositoryFormatVersion 99");
  EXPECT_THAT(run().notes, testing::Contains(HasSubstr("names no commit: git ")));
}

TEST_F(Checkouts, TheBaseIsBuiltByItsOwnConfig) {
  write_suite("src/slow", 400);
  commit(100);
  folder.write("kernelgate.toml", "suites = ['other']\nbuild = 'cp src/slow other'\n");
  commit(100);
  EXPECT_THAT(against("HEAD~"), is_slower_by("+300.0%"));
}

TEST_F(Checkouts, TheBaseKeepsNothingOfAnotherCommitsBuild) {
  folder.write("kernelgate.toml",
               "suites = ['built']\nbuild = 'test -e built || cp source built'\n");
  commit(400);
  commit(100);
  commit(300);
  EXPECT_THAT(against("HEAD~2"), exits(0, HasSubstr("1 faster")));
  EXPECT_THAT(against("HEAD~"), is_slower_by("+200.0%"));
}

TEST_F(Checkouts, NoPathLeadsTheBaseIntoTheCheckout) {
  const auto slow_down_and_gate = [&] {
    for (const int pace : {100, 400}) {
      write_suite("src/kernel", pace);
      git("git add -A; git commit -qm Change");
    }
    return shell(fmt::format("PROJECT=$PWD/src exec {} gate --against HEAD~{}",
                             shell_word(KG_COMMAND), kPaced));
  };
  folder.write("kernelgate.toml", "suites = ['built']\nbuild = 'cp \"$PROJECT/kernel\" built'\n");
  EXPECT_THAT(slow_down_and_gate(), is_slower_by("+300.0%"));

  configure_build();
  write_suite("source", 1);
  folder.write("source", "#!/bin/sh\nexec src/kernel \"$@\"\n");
  EXPECT_THAT(slow_down_and_gate(), is_slower_by("+300.0%"));
}

TEST_F(Checkouts, SubmodulesComeFromTheCheckoutAndOnlyThoseItHas) {
  folder.write("kernelgate.toml", "suites = ['built']\nbuild = 'cp src/kernels/source built'\n");
  write_suite("upstream/source", 100);
  const std::string commit_all =
      "git add -A; git -c user.name=t -c user.email=t@example.invalid commit -qm x";
  git("cd upstream; git init -q; " + commit_all);
  git("for name in kernels private; do git submodule -q add \"$PWD/upstream\" src/$name; done");
  commit(1);
  write_suite("src/kernels/source", 200);
  git("(cd src/kernels; " + commit_all + "); git submodule -q deinit -f src/private");
  git("rm -rf upstream .git/modules/src/private; git config submodule.recurse true");
  commit(1);
  const std::string before = contents(".git/config");
  EXPECT_THAT(against("HEAD~"), is_slower_by("+100.0%"));
  EXPECT_EQ(contents(".git/config"), before);
}

TEST_F(Checkouts, PairingACommitWithItselfSaysSo) {
  commit(100);
  EXPECT_THAT(against("main"), exits(0, HasSubstr("paired with itself")));
  write_suite("source", 101);
  EXPECT_THAT(against("main"), exits(0, Not(HasSubstr("itself"))));
}

TEST_F(Checkouts, TheFirstAcceptMayComeBeforeTheFirstCommit) {
  write_suite("source", 100);
  run_and_accept(kPaced);
  commit(100);
  commit(400);
  git("git config log.showSignature true; git config color.ui always; git config diff.noprefix "
      "true; "
      "echo 'baseline.json binary' >.git/info/attributes");
  EXPECT_THAT(against("baseline"), is_slower_by("+300.0%"));

  git("git clone -q --depth 1 \"file://$PWD\" shallow");
  EXPECT_THAT(kernelgate("gate --config shallow/kernelgate.toml --against baseline" + kPaced),
              exits(2, "", HasSubstr("too shallow")));
}

TEST_F(Checkouts, TheBaselinesCommitIsFoundWhenAMergeAddedTheLineAndItsFolderMoved) {
  commit(50);
  git("git checkout -q -b topic");
  commit(100);
  git("git checkout -q main; git merge -q --no-ff --no-commit topic");
  run_and_accept(kPaced);
  commit(100);
  configure_build("baseline = 'results/moved'");
  git("git mv results/baselines results/moved");
  commit(400);
  EXPECT_THAT(against("baseline"), is_slower_by("+300.0%"));
}

TEST_F(Checkouts, ARenameKeepsTheBaselinesCommit) {
  commit(100);
  run_and_accept(kPaced);
  commit(400, "repaced");
  EXPECT_THAT(against("baseline"), is_slower_by("+300.0%"));
  run_and_accept(kPaced + "_anew");
  EXPECT_THAT(against("baseline"), is_slower_by("+300.0%"));
}

TEST_F(Checkouts, ANewRunOfAnOldCommitRemovesNoNewerLine) {
  configure_build("workloads = ['ours']\n[workload.ours]\nmatmul = ['2x2:2x2']");
  commit("a=100");
  commit("a=100,b=100");
  run_and_accept("--no-timing");
  git("git checkout -q HEAD~");
  ASSERT_THAT(kernelgate("run --no-timing --out run.json"), exits(0));
  git("git checkout -q main");
  EXPECT_THAT(kernelgate("accept run.json"), exits(0, HasSubstr("kept matmul/b/2x2:2x2")));
}

}  // namespace
}  // namespace kg
