#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

#include "base/channel.h"
#include "base/memory_file.h"

namespace kg {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  return pointers;
}

std::vector<char*> environment_with(const std::vector<std::string>& added,
                                    const std::string& withheld) {
  constexpr std::array kDropped{"GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_PREFIX="};
  std::vector<char*> all = pointers_to(added);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::ranges::count(kDropped, name) == 0 &&
        (withheld.empty() || !name.starts_with(withheld)) &&
        std::ranges::none_of(added,
                             [&](const std::string& own) { return own.starts_with(name); })) {
      all.push_back(*entry);
    }
  }
  all.push_back(nullptr);
  return all;
}

int wait_for(pid_t pid) {
  int status = 0;
  waitpid(pid, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

pid_t spawn(const Launch& launch, const std::vector<int>& files) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // By way of spare numbers, since one file's place may be where another now is.
  const int spare = std::max(std::ranges::max(files), static_cast<int>(files.size())) + 1;
  for (int i = 0; i < std::ssize(files); ++i) {
    files[i] < 0 ? posix_spawn_file_actions_addopen(&actions, spare + i, "/dev/null", O_RDWR, 0)
                 : posix_spawn_file_actions_adddup2(&actions, files[i], spare + i);
  }
  for (int i = 0; i < std::ssize(files); ++i) {
    posix_spawn_file_actions_adddup2(&actions, spare + i, i);
    posix_spawn_file_actions_addclose(&actions, spare + i);
  }
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());
  std::vector<char*> arguments = pointers_to(launch.arguments);
  arguments.push_back(nullptr);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (launch.own_group) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(),
                                 environment_with(launch.environment, launch.withheld).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + launch.arguments[0]);
  return pid;
}

void kill_on_hang_up(int read_end, pid_t group) {
  fcntl(read_end, F_SETOWN, -group);
  fcntl(read_end, F_SETSIG, SIGKILL);
  fcntl(read_end, F_SETFL, O_ASYNC);
}

bool has_exited(pid_t pid) {
  siginfo_t exited{};
  return waitid(P_PID, pid, &exited, WEXITED | WNOHANG | WNOWAIT) == 0 && exited.si_pid != 0;
}

Finished run_to_end(const Launch& launch, std::string_view input) {
  // In place of pipes, so that neither end ever waits for the other.
  const MemoryFile in(input);
  const MemoryFile out;
  const MemoryFile errors;
  const int code = wait_for(spawn(launch, {in.file(), out.file(), errors.file()}));
  return {code, out.contents(), errors.contents()};
}

std::optional<Finished> run_within(double seconds, Launch launch, std::string_view input) {
  constexpr std::chrono::duration<double> kPoll{0.01};
  const MemoryFile in(input);
  const MemoryFile out;
  const MemoryFile errors;
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  const Channel childs_lifeline(pipe[0]);
  const Channel lifeline(pipe[1]);
  launch.own_group = true;
  const pid_t pid = spawn(launch, {in.file(), out.file(), errors.file(), pipe[0]});
  kill_on_hang_up(pipe[0], pid);
  auto polls = static_cast<long>(seconds / kPoll.count());
  while (!has_exited(pid) && polls-- > 0) std::this_thread::sleep_for(kPoll);
  const bool has_ended = has_exited(pid);
  kill(-pid, SIGKILL);
  const int code = wait_for(pid);
  if (!has_ended) return std::nullopt;
  return Finished{code, out.contents(), errors.contents()};
}

int run_in_view(const Launch& launch) {
  return wait_for(spawn(launch, {-1, STDERR_FILENO, STDERR_FILENO}));
}

}  // namespace kg
