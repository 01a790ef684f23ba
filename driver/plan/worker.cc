#include "driver/plan/worker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include <kernelgate/error.h>

#include "base/process.h"

namespace kg {
namespace {

constexpr int kPollMilliseconds = 20;
constexpr int kLoaderFailed = 127;

double resident_bytes(pid_t pid) {
  double size = 0;
  double resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid)) >> size >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

Failure death(int status) {
  if (WIFEXITED(status)) {
    return {.kind = FailureKind::crash,
            .message = fmt::format("exited with status {}", WEXITSTATUS(status))};
  }
  const int signal = WTERMSIG(status);
  const char* abbreviation = sigabbrev_np(signal);
  return {.kind = FailureKind::crash,
          .message = fmt::format(
              "killed by SIG{} (signal {}){}", abbreviation != nullptr ? abbreviation : "RT",
              signal, signal == SIGSEGV ? ": an access out of bounds or misaligned" : "")};
}

}  // namespace

Worker::Worker(std::filesystem::path suite, const Surroundings& surroundings, int arena)
    : suite_(std::move(suite)) {
  std::array<int, 2> ends{};
  std::array<int, 2> pipe{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0 ||
      pipe2(pipe.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a socket for a worker");
  }
  channel_ = std::make_unique<Channel>(ends[0]);
  const Channel childs_end(ends[1]);
  lifeline_ = std::make_unique<Channel>(pipe[1]);
  const Channel childs_lifeline(pipe[0]);

  try {
    // Google Benchmark reads every flag from the environment too, and some would drop our samples.
    pid_ = spawn({.arguments = {std::filesystem::absolute(suite_).string(), kWorkerFlag},
                  .folder = surroundings.folder,
                  .environment = surroundings.environment,
                  .withheld = "BENCHMARK_",
                  .own_group = true},
                 {-1, STDERR_FILENO, STDERR_FILENO, ends[1], arena, pipe[0]});
    kill_on_hang_up(pipe[0], pid_);
  } catch (const std::system_error& error) {
    throw InputError(
        fmt::format("{}: cannot start this suite: {}", suite_.string(), error.code().message()));
  }
}

Worker::~Worker() { stop(); }

void Worker::signal_all(int signal) const {
  if (pid_ == 0) return;
  kill(-pid_, signal);
  kill(pid_, signal);  // In case it has left its group.
}

int Worker::stop() {
  int status = 0;
  if (pid_ == 0) return status;
  signal_all(SIGKILL);
  waitpid(std::exchange(pid_, 0), &status, 0);
  return status;
}

std::set<std::filesystem::path> Worker::loaded_objects() const {
  std::set<std::filesystem::path> objects;
  std::ifstream maps(fmt::format("/proc/{}/maps", pid_));
  // Each line reads "RANGE r-xp OFFSET DEVICE INODE PATH".
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path = line.find('/');
    if (path != std::string::npos && line.at(line.find(' ') + 3) == 'x')
      objects.insert(line.substr(path));
  }
  return objects;
}

std::variant<std::string, Failure> Worker::next_line(const WorkerLimits& limits) {
  // Counted in polls, so that time for which the driver was suspended is not held against a kernel.
  const auto milliseconds = static_cast<Index>(limits.seconds * 1000);
  for (Index waited = 0; waited < milliseconds; waited += kPollMilliseconds) {
    if (auto line = channel_->receive(kPollMilliseconds)) return std::move(*line);
    if (channel_->closed()) return death(stop());
    // A child of the kernel can hold the socket open after the worker has gone.
    if (has_exited(pid_)) {
      if (auto last = channel_->receive(0)) return std::move(*last);
      return death(stop());
    }
    if (limits.bytes > 0 && resident_bytes(pid_) > limits.bytes) {
      stop();
      return Failure{
          .kind = FailureKind::out_of_memory,
          .message = fmt::format("stopped at the memory limit of {:.1f} GB", limits.bytes / 1e9)};
    }
  }
  stop();
  return Failure{.kind = FailureKind::timeout,
                 .message = fmt::format("stopped at the time limit of {:.3g} s", limits.seconds)};
}

const Hello& Worker::hello() {
  if (hello_) return *hello_;
  auto line = next_line({});
  if (const auto* failure = std::get_if<Failure>(&line)) {
    if (*failure == death(W_EXITCODE(kLoaderFailed, 0))) {
      throw LibraryMissing(suite_.string() +
                           ": cannot start this suite: a shared library is missing");
    }
    throw InputError(fmt::format("{}: did not start as a kernelgate suite: {}", suite_.string(),
                                 failure->message));
  }
  const Hello& hello =
      hello_.emplace(from_json<Hello>(std::get<std::string>(line), suite_.string()));
  if (const int protocol = hello.version.protocol; !can_speak(protocol)) {
    throw InputError(
        fmt::format("{}: speaks protocol {}, and this kernelgate {} to {}: {}", suite_.string(),
                    protocol, kOldestProtocolVersion, kProtocolVersion,
                    protocol > kProtocolVersion ? "use a newer kernelgate" : "rebuild it"));
  }
  if (!hello.error.empty()) throw InputError(fmt::format("{}: {}", suite_.string(), hello.error));
  return hello;
}

std::variant<Reply, WorkerFailure> Worker::ask(const Request& request, const WorkerLimits& limits) {
  hello();
  channel_->send(to_json(request));
  Reply reply;
  std::string remark;
  WorkerLimits current{limits.seconds + limits.start_seconds, limits.bytes};
  while (!reply.done) {
    auto line = next_line(current);
    current = limits;
    if (auto* failure = std::get_if<Failure>(&line)) {
      if (!remark.empty()) failure->message += "; " + remark;
      failure->probe = reply.probe;
      failure->candidate = reply.choice;
      return WorkerFailure{*failure, reply.variant};
    }
    auto next = from_json<Reply>(std::move(std::get<std::string>(line)), suite_.string());
    remark = next.remark.value_or("");
    if (next.remark) continue;
    if (!next.device_lost.empty())
      return WorkerFailure{{.kind = FailureKind::crash,
                            .probe = reply.probe,
                            .message = next.device_lost,
                            .candidate = reply.choice},
                           reply.variant};
    reply = std::move(next);
  }
  if (!reply.device_unavailable.empty())
    return WorkerFailure{{.kind = FailureKind::unavailable, .message = reply.device_unavailable},
                         -1};
  if (!reply.error.empty()) {
    return WorkerFailure{{.kind = FailureKind::exception, .message = reply.error}, -1};
  }
  return reply;
}

std::variant<Reply, WorkerFailure> Worker::take_turn(const Request& request,
                                                     const WorkerLimits& limits) {
  signal_all(SIGCONT);
  auto answer = ask(request, limits);
  if (std::holds_alternative<Reply>(answer)) {
    siginfo_t stopped{};
    signal_all(SIGSTOP);
    waitid(P_PID, pid_, &stopped, WSTOPPED | WEXITED | WNOWAIT);
  }
  return answer;
}

Reply Worker::ask(const Request& request) {
  // A variant's `rejects` may have to load a vendor's library first.
  auto answer = ask(request, {.start_seconds = kDeviceStartSeconds});
  if (const auto* lost = std::get_if<WorkerFailure>(&answer)) {
    throw InputError(fmt::format("{}: failed while listing its {} cases: {}", suite_.string(),
                                 request.op, lost->failure.message));
  }
  return std::move(std::get<Reply>(answer));
}

}  // namespace kg
