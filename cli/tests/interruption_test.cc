// What is left when a command is killed, or cannot write.
#include <csignal>
#include <thread>

#include "base/process.h"
#include "cli/tests/command_fixture.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

class Interrupted : public Command {
 protected:
  std::set<fs::path> files() const { return {fs::recursive_directory_iterator(folder.path()), {}}; }

  // A limit on the size of files fails a write halfway, as a full disk does.
  Result without_room(const std::string& arguments) const {
    return shell(fmt::format("ulimit -f 1; exec {} {}", shell_word(KG_COMMAND), arguments));
  }
};

bool is_running(const std::string& pid) {
  std::string state;
  std::ifstream("/proc/" + pid + "/stat") >> state >> state >> state;
  return !state.empty() && state != "Z";
}

void expect_all_to_end(const std::string& pids) {
  std::istringstream list(pids);
  for (std::string pid; list >> pid;) {
    for (int tries = 0; tries < 6000 && is_running(pid); ++tries) usleep(10'000);
    EXPECT_FALSE(is_running(pid));
  }
}

TEST_F(Interrupted, AKernelsChildNeitherHidesItsCrashNorOutlivesIt) {
  EXPECT_THAT(kernelgate(std::string("run --timeout 1000") + kCase, "forks"),
              exits(1, HasSubstr("SIGABRT")));
  ASSERT_THAT(contents("child"), Not(""));
  expect_all_to_end(contents("child"));
}

TEST_F(Interrupted, AKilledRunLeavesNoProcessAndKeepsTheOldFile) {
  const std::string old = run_text({});
  folder.write("run.json", old);
  fs::permissions(
      folder.write(
          "suite",
          fmt::format("#!/bin/sh\necho $$ >>workers\nSAMPLE_FAULT=forks_and_hangs exec {} \"$@\"\n",
                      shell_word(KG_SAMPLE_SUITE))),
      fs::perms::owner_all);
  for (const int signal : {SIGKILL, SIGINT, SIGTERM}) {
    folder.write("workers", "");
    folder.write("child", "");
    const pid_t command =
        spawn({{"env", "--default-signal", KG_COMMAND, "run", "--suite", "suite", "--op", "matmul",
                "--shape", "2x2:2x2", "--timeout", "1000", "--out", "run.json"},
               folder.path()},
              {-1, -1, -1});
    while (contents("child").empty()) std::this_thread::yield();
    kill(command, signal);
    int status = 0;
    waitpid(command, &status, 0);
    EXPECT_EQ(WTERMSIG(status), signal);
    expect_all_to_end(contents("workers") + contents("child"));
    EXPECT_EQ(contents("run.json"), old);
  }
}

TEST_F(Interrupted, AFailedWriteChangesNothingAndLeavesNothing) {
  accept_first_run();
  ASSERT_THAT(kernelgate("publish run.json --store store --commit a"), exits(0));
  const std::string baseline = contents("results/baselines/baseline.json");
  ASSERT_THAT(gate("drift"), exits(1));
  const std::string run = contents("run.json");
  folder.write("merged.json", run);
  const auto regular_files = [&] {
    std::set<fs::path> all = files();
    std::erase_if(all, [](const fs::path& path) { return fs::is_directory(path); });
    return all;
  };
  const std::set<fs::path> before = regular_files();
  for (const char* command : {"accept run.json", "publish run.json --store store --commit b",
                              "merge run.json --out merged.json"})
    EXPECT_THAT(without_room(command), exits(2, "", HasSubstr("cannot write it"))) << command;
  EXPECT_EQ(contents("results/baselines/baseline.json"), baseline);
  EXPECT_EQ(contents("merged.json"), run);
  EXPECT_EQ(regular_files(), before);
}

}  // namespace
}  // namespace kg
