// A suite running as a child process, seen from the driver.
#pragma once
#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <set>
#include <variant>

#include <kernelgate/error.h>

#include "base/channel.h"
#include "driver/plan/selection.h"
#include "suite/protocol/protocol.h"

namespace kg {

// For making a context and loading a vendor's library, which can be gigabytes of code.
inline constexpr double kDeviceStartSeconds = 120;

struct WorkerLimits {
  double seconds = 60;       // Between two messages.
  double bytes = 0;          // Resident memory; 0 for no limit.
  double start_seconds = 0;  // More, for the first message of an answer.
};

// How a worker was lost, and which variant of the request was running, if any.
struct WorkerFailure {
  Failure failure;
  int variant = -1;
};

// The loader could not start a suite.
class LibraryMissing : public InputError {
 public:
  using InputError::InputError;
};

// It dies with the thread that started it, and any processes that its kernels start die with it.
class Worker {
 public:
  // Returns at once, so that several suites can load together. Throws InputError.
  Worker(std::filesystem::path suite, const Surroundings& surroundings, int arena = -1);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Throws InputError if the program is not a sound suite of this version.
  const Hello& hello();
  // After a WorkerFailure the worker is of no more use.
  std::variant<Reply, WorkerFailure> ask(const Request& request, const WorkerLimits& limits);
  // The same, but outside its turns the worker is stopped, with any threads that would spin.
  std::variant<Reply, WorkerFailure> take_turn(const Request& request, const WorkerLimits& limits);
  // For requests that run no kernel, where a loss is an error.
  Reply ask(const Request& request);

  pid_t pid() const { return pid_; }
  // The program and the shared libraries that it has loaded so far, by their real paths.
  std::set<std::filesystem::path> loaded_objects() const;

 private:
  void signal_all(int signal) const;
  std::variant<std::string, Failure> next_line(const WorkerLimits& limits);
  int stop();

  std::filesystem::path suite_;
  pid_t pid_ = 0;
  std::unique_ptr<Channel> channel_, lifeline_;
  std::optional<Hello> hello_;
};

}  // namespace kg
