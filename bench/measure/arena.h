// Memory that the workers of a pair share, so that both time their kernels on the same physical
// pages. Which pages a process gets otherwise changes its times for as long as it lives.
#pragma once
#include <span>

#include "kernels/core/forwarding_device.h"

namespace kg {

// The driver's end: a sparse file in memory.
class Arena {
 public:
  Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  int file() const { return file_; }
  // Backs the first `bytes` with memory. Returns whether all of them are on huge pages.
  bool reserve(Index bytes);

 private:
  int file_;
  Region mapping_;
  Index reserved_ = 0;
  bool huge_ = true;
};

// A worker's end: `inner`, but allocating from the arena in the order of the requests. What does
// not fit comes from `inner`, which makes times noisier but no less fair.
class ArenaDevice final : public ForwardingDevice {
 public:
  ArenaDevice(Device& inner, int file, Index offset);

  Index offset_of(const std::byte* address) const {
    return reinterpret_cast<Index>(address) - reinterpret_cast<Index>(mapping_.start.get());
  }

  Region allocate(Index bytes, bool timed) override;

 private:
  Region mapping_;
  Index next_;
};

}  // namespace kg
