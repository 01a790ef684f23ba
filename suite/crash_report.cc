// Nothing here is safe in a signal handler. But the process is lost in any case, and an alarm ends
// it if the handler blocks, as on a lock of the heap.
#include "suite/crash_report.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <stacktrace>

#include "accuracy/harness/stage.h"
#include "suite/protocol/protocol.h"

namespace kg {
namespace {

constexpr std::size_t kMostFrames = 8, kLongestName = 90;
constexpr unsigned kSecondsToReport = 4;

const Channel* crash_channel = nullptr;
pid_t worker_process = 0;
std::atomic<int> fatal_signal = 0;

void end_by_fatal_signal(int /*alarm*/) {
  std::signal(fatal_signal, SIG_DFL);
  raise(fatal_signal);
}

[[noreturn]] void wait_for_the_end() {
  while (true) pause();
}

// With no debugging information, the object and the offset in it, which addr2line takes.
std::string frame_text(const std::stacktrace_entry& frame) {
  std::string name = frame.description();
  if (name.starts_with("std::_Function_handler")) name = "a lambda";
  if (name.size() > kLongestName) name = name.substr(0, kLongestName) + "...";
  if (frame.source_line() != 0)
    return fmt::format("{} at {}:{}", name,
                       std::filesystem::path(frame.source_file()).filename().string(),
                       frame.source_line());
  Dl_info object{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (dladdr(reinterpret_cast<void*>(frame.native_handle()), &object) == 0)
    return fmt::format("generated code at {:#x}", frame.native_handle());
  return fmt::format("{}{}{}+{:#x}", name, name.empty() ? "" : " at ",
                     std::filesystem::path(object.dli_fname).filename().string(),
                     frame.native_handle() - reinterpret_cast<std::uintptr_t>(object.dli_fbase));
}

// From the fault outward, up to where the harness called the kernel.
std::string stack_text(const std::stacktrace& stack) {
  std::vector<std::string> frames;
  for (const std::stacktrace_entry& frame : stack) {
    const std::string name = frame.description();
    if (frames.size() == kMostFrames || !frame || name.contains("kg::erase_types") ||
        name.contains("kg::Stage"))
      break;
    frames.push_back(frame_text(frame));
  }
  return frames.empty() ? "" : fmt::format("stack: {}", fmt::join(frames, ", from "));
}

void report_crash(int signal, siginfo_t* info, void* /*context*/) {
  // A child of the kernel must not speak for the worker, nor a second thread over the first.
  const bool is_first = fatal_signal.exchange(signal) == 0;
  if (getpid() != worker_process) return end_by_fatal_signal(0);
  if (!is_first) wait_for_the_end();
  std::signal(SIGALRM, end_by_fatal_signal);
  alarm(kSecondsToReport);

  std::string remark;
  if ((signal == SIGSEGV || signal == SIGBUS) && info->si_code != SI_KERNEL && info->si_code > 0) {
    const std::string place = Stage::place_of(info->si_addr);
    remark = place.empty() ? fmt::format("at the address {}, far from any operand", info->si_addr)
                           : "at " + place;
  }
  crash_channel->send(to_json(Reply{.remark = remark}));
  constexpr std::size_t kFramesOfTheHandler = 2;  // Its own, and the system's that called it.
  const std::string stack = stack_text(std::stacktrace::current(kFramesOfTheHandler));
  crash_channel->send(
      to_json(Reply{.remark = remark + (remark.empty() || stack.empty() ? "" : "; ") + stack}));
  end_by_fatal_signal(0);
}

}  // namespace

void report_crashes_to(const Channel& channel) {
  crash_channel = &channel;
  worker_process = getpid();
  // A kernel may have used up the ordinary stack.
  static std::array<std::byte, std::size_t{1} << 20U> spare_stack;
  const stack_t spare{.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
  sigaltstack(&spare, nullptr);
  struct sigaction action{};
  action.sa_sigaction = report_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    struct sigaction before{};
    sigaction(signal, nullptr, &before);
    // A sanitizer or a library that has its own handler keeps it.
    if (before.sa_handler == SIG_DFL) sigaction(signal, &action, nullptr);
  }
}

}  // namespace kg
