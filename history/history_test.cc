#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>

#include "base/scratch_folder.h"
#include "history/changes.h"
#include "history/sample_runs.h"
#include "history/store.h"

namespace kg {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Store : public testing::Test {
 protected:
  // A run for each commit, of the records that `at` gives for it.
  void fill(int commits, const std::function<std::vector<Record>(int)>& at) const {
    for (int i = 0; i < commits; ++i) publish(sample_run(fmt::format("c{}", i), at(i)), store);
  }
  History history() const { return read_history(store, git); }
  std::string changes() const { return changes_json(history(), find_changes(history())); }
  std::vector<std::string> order() const {
    std::vector<std::string> names;
    for (const Commit& commit : history().commits)
      names.push_back(commit.subject.empty() ? commit.id : commit.subject);
    return names;
  }

  ScratchFolder folder;
  fs::path store = folder.path() / "store";
  Git git{folder.path()};
};

TEST_F(Store, PublishingTwiceStoresOnceAndMendsADamagedCopy) {
  const kg::Run run = sample_run("c", {sample_record("v", "p", 10)});
  EXPECT_TRUE(publish(run, store));
  EXPECT_FALSE(publish(read_run(store / stored_files(store).at(0)), store));
  fs::resize_file(store / stored_files(store).at(0), 100);
  EXPECT_TRUE(publish(run, store));
  EXPECT_THAT(stored_files(store), SizeIs(1));
  EXPECT_THAT(history().damaged, IsEmpty());
}

TEST_F(Store, WritersThatRaceOrAreKilledLeaveOnlyWholeFiles) {
  std::vector<pid_t> writers(6);
  for (std::size_t w = 0; w < writers.size(); ++w) {
    writers[w] = fork();
    if (writers[w] != 0) continue;
    fill(w % 2 == 0 ? 40 : 100000, [](int) { return std::vector{sample_record("v", "p", 10)}; });
    _exit(0);
  }
  for (const std::size_t w : {0, 2, 4, 1, 3, 5}) {
    if (w % 2 == 1) kill(writers[w], SIGKILL);
    waitpid(writers[w], nullptr, 0);
  }
  const History all = history();
  EXPECT_THAT(all.damaged, IsEmpty());
  EXPECT_GE(all.commits.size(), 40U);
  EXPECT_EQ(all.commits.size(), stored_files(store).size());
}

TEST_F(Store, TheIndexIsOnlyACache) {
  fill(12, [](int i) { return std::vector{sample_record("v", "p", i < 7 ? 100 : 150)}; });
  const std::string first = changes();
  EXPECT_THAT(
      first,
      HasSubstr(R"("commit":"c7","previous":"c6","subject":"","metric":"time","ratio":1.5)"));
  fs::remove_all(store / ".index");
  EXPECT_EQ(changes(), first);
  folder.write("store/.index/index-1.sqlite", std::string(9000, 'x'));
  EXPECT_EQ(changes(), first);

  const std::string victim = stored_files(store).at(3);
  fs::resize_file(store / victim, 300);
  EXPECT_THAT(history().damaged, ElementsAre(HasSubstr(victim)));
  EXPECT_THAT(history().commits, SizeIs(11));
}

TEST_F(Store, TestbedsAndInputsNeverMix) {
  fill(20, [](int i) {
    Record moved = sample_record("moved", "p", i < 10 ? 100 : 300, i < 10 ? 0.2 : 0.4);
    if (i >= 10) moved.timing.testbed = "other";
    Record redrawn = sample_record("redrawn", "p", 100, i < 10 ? 0.2 : 0.4);
    if (i >= 10) redrawn.accuracy.probes_version = 2;
    return std::vector{moved, redrawn};
  });
  EXPECT_THAT(history().series, SizeIs(3));
  EXPECT_THAT(find_changes(history()).changes, IsEmpty());
}

TEST_F(Store, ARenamedVariantKeepsItsSeriesUnlessThatIsAGuess) {
  fill(12, [](int i) {
    std::vector records{sample_record(i < 9 ? "old" : "new", "p", i < 4 ? 100 : 150),
                        sample_record(i < 9 ? "a" : "c", "q", 100)};
    if (i < 9) records.push_back(sample_record("b", "q", 100));
    return records;
  });
  const History all = history();
  ASSERT_THAT(all.series, SizeIs(4));
  EXPECT_EQ(all.series[0].latest.id(), "conv/new/p");
  EXPECT_THAT(all.series[0].points, SizeIs(12));
  EXPECT_THAT(changes(),
              HasSubstr(R"("id":"conv/old/p","testbed":"5a1e0c7d93b2f648","commit":"c4")"));
}

TEST_F(Store, AStepInErrorShowsAtOnceAndAFailureHasItsRange) {
  fill(9, [](int i) {
    Record record = sample_record("v", "p", 100, i == 2 ? 0.9 : i < 8 ? 0.2 : 0.3);
    if (i == 5)
      record = {.op = "conv",
                .variant = "v",
                .problem = "p",
                .status = Status::crashed,
                .timing = {.testbed = record.timing.testbed}};
    return std::vector{record};
  });
  EXPECT_THAT(find_changes(history()).changes, SizeIs(1));
  EXPECT_THAT(
      changes(),
      HasSubstr(R"("commit":"c8","previous":"c7","subject":"","metric":"error","ratio":1.5)"));
  EXPECT_THAT(changes(), HasSubstr(R"("commit":"c5","previous":"c4","subject":"","fixed":"c6")"));
}

TEST_F(Store, CommitsFollowAncestryWhereItIsKnownAndRerunsAreOnePoint) {
  git({"init", "--quiet"});
  std::vector<std::string> ids;
  for (const char* subject : {"first", "second", "third"}) {
    git({"-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "--allow-empty", "-m",
         subject});
    ids.push_back(git.commit("HEAD"));
  }
  double time = 10;
  for (const std::string& commit : {std::string("old"), ids[2], ids[0], std::string("lost"), ids[1],
                                    ids[1].substr(0, 9), ids[1]}) {
    publish(sample_run(commit, {sample_record("v", "p", time++)}), store);
  }
  EXPECT_THAT(order(), ElementsAre("old", "first", "second", "third", "lost"));
  EXPECT_EQ(history().series.at(0).points.at(2).time_ns, 15);
  fs::remove_all(folder.path() / ".git");
  EXPECT_THAT(order(), ElementsAre("old", ids[2], ids[0], "lost", ids[1], ids[1].substr(0, 9)));
}

TEST_F(Store, CommitLinksHoldNoCredentials) {
  git({"init", "--quiet"});
  for (const char* url :
       {"https://user:secret@example.invalid/team/kernels.git",
        "git@example.invalid:team/kernels.git", "ssh://git@example.invalid:22/team/kernels"}) {
    git({"config", "remote.origin.url", url});
    EXPECT_EQ(commit_address(git), "https://example.invalid/team/kernels/commit/") << url;
  }
  git({"config", "remote.origin.url", "../elsewhere"});
  EXPECT_EQ(commit_address(git), "");
}

}  // namespace
}  // namespace kg
