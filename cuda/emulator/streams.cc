// In place of the CUDA runtime: streams, graphs, events and errors. Work waits in its stream until
// something synchronises with it.
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "cuda/emulator/simt.h"
#include "cuda/emulator/tally.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

using Queue = std::vector<std::function<void()>>;

struct CUstream_st {
  Queue queued, captured;
  bool is_capturing = false, is_invalidated = false;
};
struct CUgraph_st {
  Queue nodes;
};
struct CUgraphExec_st {
  std::shared_ptr<Queue> nodes;
};
struct CUevent_st {
  std::uint64_t nanoseconds = 0;
};

namespace {

using kg::emulator::tally;

cudaError_t sticky_error = cudaSuccess, last_error = cudaSuccess;
std::uint64_t skipped_kernel_ns = 0, skipping_clock_ns = 0;

// A GPU in exclusive-process mode serves whoever holds the lock on this file.
bool make_context() {
  ++tally().contexts;
  const char* lock = std::getenv(kg::emulator::kExclusiveVariable);
  return lock == nullptr ||
         flock(open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600), LOCK_EX | LOCK_NB) == 0;
}

// The first is the default stream.
std::vector<std::unique_ptr<CUstream_st>>& streams() {
  // Never destroyed, since the device frees its memory at exit.
  static auto& all = *new std::vector<std::unique_ptr<CUstream_st>>;
  if (all.empty()) all.push_back(std::make_unique<CUstream_st>());
  return all;
}

CUstream_st& named(cudaStream_t stream) { return stream != nullptr ? *stream : *streams().front(); }

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  ++tally().queued;
  CUstream_st& own = named(stream);
  (own.is_capturing ? own.captured : own.queued).push_back(std::move(work));
  return sticky_error;
}

cudaError_t drain(CUstream_st& stream) {
  stream.is_invalidated = stream.is_capturing;
  if (stream.is_invalidated) return last_error = cudaErrorStreamCaptureUnsupported;
  for (const auto& work : std::exchange(stream.queued, {})) {
    if (sticky_error == cudaSuccess) work();
  }
  return sticky_error;
}

cudaError_t drain_all() {
  for (const auto& stream : streams()) {
    if (const cudaError_t error = drain(*stream)) return error;
  }
  return cudaSuccess;
}

}  // namespace

void kg::emulator::skip_kernels(double seconds) {
  skipped_kernel_ns = static_cast<std::uint64_t>(seconds * 1e9);
}

cudaError_t kg::emulator::refuse_during_capture() {
  const auto capturing = std::ranges::find_if(streams(), &CUstream_st::is_capturing);
  return capturing == streams().end() ? cudaSuccess : drain(**capturing);
}

void kg::emulator::enqueue_kernel(cudaStream_t stream, Grid grid, std::function<void()> thread) {
  if (grid.blocks < 1 || grid.blocks > 0x7fff'ffff || grid.threads > kMostThreads ||
      grid.shared_bytes > kMostSharedBytes) {
    last_error = cudaErrorInvalidConfiguration;
    return;
  }
  enqueue(stream, [grid, thread = std::move(thread), skipped_ns = skipped_kernel_ns] {
    skipping_clock_ns += skipped_ns;
    tally().device_ns += static_cast<Index>(skipped_ns);
    if (skipped_ns > 0) return;
    const Emulating emulating;
    sticky_error = run_grid(grid, thread);
  });
}

cudaError_t cudaGetLastError() {
  return sticky_error != cudaSuccess ? sticky_error : std::exchange(last_error, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaErrorMisalignedAddress:
      return "misaligned address";
    case cudaErrorIllegalInstruction:
      return "a warp instruction that not all lanes reached";
    case cudaErrorInvalidConfiguration:
      return "invalid configuration argument";
    case cudaErrorDevicesUnavailable:
      return "CUDA-capable device(s) is/are busy or unavailable";
    default:
      return "operation not permitted when stream is capturing";
  }
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  static const bool has_context = make_context();
  if (!has_context) return cudaErrorDevicesUnavailable;
  *stream = streams().emplace_back(std::make_unique<CUstream_st>()).get();
  return sticky_error;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++tally().waits;
  return drain(named(stream));
}

cudaError_t cudaDeviceSynchronize() {
  ++tally().waits;
  return drain_all();
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream) {
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return enqueue(stream, [=] { std::memset(to, value, bytes); });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  named(stream).is_capturing = true;
  return sticky_error;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status =
      named(stream).is_capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  CUstream_st& own = named(stream);
  own.is_capturing = false;
  Queue nodes = std::exchange(own.captured, {});
  if (std::exchange(own.is_invalidated, false))
    return last_error = cudaErrorStreamCaptureInvalidated;
  *graph = new CUgraph_st{std::move(nodes)};
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long) {
  ++tally().graphs;
  *executable = new CUgraphExec_st{std::make_shared<Queue>(graph->nodes)};
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return enqueue(stream, [nodes = executable->nodes] {
    for (const auto& node : *nodes) {
      if (sticky_error == cudaSuccess) node();
    }
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st;
  return cudaSuccess;
}

// Work that is still queued may name the event.
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  drain_all();
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return enqueue(stream, [event] {
    event->nanoseconds = skipped_kernel_ns > 0 ? skipping_clock_ns : kg::gpu::nanoseconds();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  *milliseconds = static_cast<float>(stop->nanoseconds - start->nanoseconds) / 1e6F;
  return sticky_error;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
