// Counts of what would cost time on a real GPU.
#pragma once
#include <atomic>

#include <kernelgate/format.h>

namespace kg::emulator {

struct Tally {
  std::atomic<Index> contexts;
  std::atomic<Index> waits;         // For a stream or the device.
  std::atomic<Index> queued;        // Launches, copies, fills and events.
  std::atomic<Index> graphs;        // Instantiated.
  std::atomic<Index> allocations;   // By cudaMalloc, or mapped.
  std::atomic<Index> references;    // Different inputs that stand-in kernels were given.
  std::atomic<Index> device_ns;     // What the skipped kernels would take.
  std::atomic<Index> emulation_ns;  // Processor time that a real GPU would spare.
};

// Names a file of a Tally's size, which all processes then count into.
inline constexpr const char* kTallyVariable = "KERNELGATE_EMULATOR_TALLY";

Tally& tally();

// Adds the processor time of its life to `emulation_ns`.
class Emulating {
 public:
  Emulating();
  Emulating(const Emulating&) = delete;
  Emulating& operator=(const Emulating&) = delete;
  ~Emulating();

 private:
  Tally& tally_;
  Index start_;
};

// Kernels launched from now on do nothing, and events read a clock to which each adds `seconds`.
void skip_kernels(double seconds);

}  // namespace kg::emulator
