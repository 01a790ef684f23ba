// On standard error: a bar on a terminal, and a plain line now and then elsewhere.
#pragma once
#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>

namespace kg {

class Progress {
 public:
  // Work that ends within a second or so shows nothing.
  Progress(std::string activity, std::size_t total, bool shown);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // From any thread.
  void advance(const std::string& finished);

 private:
  using Clock = std::chrono::steady_clock;

  std::string activity_;
  std::size_t total_, done_ = 0;
  bool shown_, on_terminal_, drawn_ = false;
  Clock::time_point start_ = Clock::now(), last_ = start_;
  std::mutex mutex_;
};

}  // namespace kg
