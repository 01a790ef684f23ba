// Child processes.
#pragma once
#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kg {

struct Launch {
  std::vector<std::string> arguments;  // The first is looked for on PATH unless it has a '/'.
  std::filesystem::path folder = {};
  std::vector<std::string> environment = {};  // NAME=VALUE, beside what this process has.
  std::string withheld = {};                  // Variables that start with this are not passed on.
  bool own_group = false;                     // It leads a process group, which its children join.
};

// The child gets `files[i]` as its descriptor i, where -1 is the null device. It does not get git's
// own variables, which inside a hook would point every worktree at the user's index.
// Throws std::system_error.
pid_t spawn(const Launch& launch, const std::vector<int>& files);

// Has the system kill a process group when the other end of this pipe closes. That happens however
// this process ends, and reaches stopped processes too. The group must hold `read_end` open.
void kill_on_hang_up(int read_end, pid_t group);

// Does not wait, and leaves the child to be waited for.
bool has_exited(pid_t pid);

struct Finished {
  int code;  // 128 and above for a signal.
  std::string output, errors;
};

Finished run_to_end(const Launch& launch, std::string_view input = {});
// The same, but nothing if it takes more than `seconds`. Then it is killed, with its children.
std::optional<Finished> run_within(double seconds, Launch launch, std::string_view input);
// Returns its code. It prints to this process's standard error.
int run_in_view(const Launch& launch);

}  // namespace kg
