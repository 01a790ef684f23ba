// Where memory and time live.
#pragma once
#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include <kernelgate/clocks.h>
#include <kernelgate/format.h>

#pragma GCC visibility push(default)
namespace kg {

// A range of a device's memory, with inaccessible neighbours where the device can arrange that.
struct Region {
  std::shared_ptr<std::byte> start;  // Aligned to at least 256 bytes.
  Index bytes = 0;
};

// A kernel has left the device unusable for the rest of this process.
class DeviceLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The hardware is there, but this process cannot use it, as when another holds it alone.
class DeviceUnavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What an accelerator offers to all workers together.
struct Capacity {
  int processes = 1;
  double bytes = 0;
  bool operator==(const Capacity&) const = default;
};

// Each call of it makes some calls of a kernel back to back, and returns their seconds.
using Timer = std::function<double()>;

// One object for each piece of hardware, which lives as long as the process and serves one thread.
// examples/new_device has a whole one.
class Device {
 public:
  virtual ~Device() = default;

  // Does now the slow start that the first use would otherwise do. Throws DeviceUnavailable.
  virtual void open() {}
  // Not asked of the host.
  virtual Capacity capacity() const { return {}; }

  // At least `bytes`, with unspecified contents. `timed` asks for the fastest memory.
  virtual Region allocate(Index bytes, bool timed) = 0;
  // Whether the host can use this device's pointers.
  virtual bool is_host() const = 0;

  // These three finish before they return or, inside `batch`, before that does.
  virtual void upload(void* to, const void* from, Index bytes) = 0;
  virtual void download(void* to, const void* from, Index bytes) = 0;
  virtual void fill(void* to, std::byte value, Index bytes) = 0;
  // Waits once for all that `transfers` starts. They take effect in order, and an upload's source
  // is free as soon as the upload returns.
  virtual void batch(const std::function<void()>& transfers) { transfers(); }

  // Where kernels put their work; null on the host.
  virtual void* stream() = 0;
  // Calls `work` once and waits for it. Throws if the device reports an error.
  virtual void call(const std::function<void()>& work) = 0;
  // The same, but what `work` puts on the stream is dropped, so that only work which it puts
  // elsewhere has an effect. Returns what was wrong with its use of the stream, if anything.
  virtual std::string call_without_stream(const std::function<void()>&) { return ""; }
  // For `calls` calls of `work`, which must outlive the result.
  virtual Timer timer(const std::function<void()>& work, Index calls) = 0;
  // The seconds of one use of such a timer.
  double time(const std::function<void()>& work, Index calls) { return timer(work, calls)(); }

  // The seconds of one call, with nothing of its own in the caches.
  virtual double time_cold(const std::function<void()>& work) = 0;
  // Asked right after timed calls.
  virtual Clocks clocks() { return {}; }

  // c[m,n] = a[m,k] * b[k,n] in fp64, for references. All three are row-major host memory.
  virtual void multiply(const double* a, const double* b, double* c, Index m, Index n, Index k) = 0;

  // Results are comparable within one architecture, such as x86_64 or sm_90.
  virtual std::string architecture() const = 0;
  // What decides speed: model, caches, driver. Never the host name.
  virtual std::string hardware() const = 0;
};

// This machine's CPU and memory.
Device& host_device();

}  // namespace kg
#pragma GCC visibility pop
