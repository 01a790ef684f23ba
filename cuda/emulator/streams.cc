// In place of the CUDA runtime: streams, graphs, events and errors. Work waits in its stream until
// something synchronises with it.
#include <memory>
#include <utility>
#include <vector>

#include "cuda/emulator/simt.h"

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
  Queue nodes;
};
struct CUevent_st {
  std::uint64_t nanoseconds = 0;
};

namespace {

cudaError_t sticky_error = cudaSuccess, last_error = cudaSuccess;

// The first is the default stream.
std::vector<std::unique_ptr<CUstream_st>>& streams() {
  static std::vector<std::unique_ptr<CUstream_st>> all;
  if (all.empty()) all.push_back(std::make_unique<CUstream_st>());
  return all;
}

CUstream_st& named(cudaStream_t stream) { return stream != nullptr ? *stream : *streams().front(); }

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  CUstream_st& own = named(stream);
  (own.is_capturing ? own.captured : own.queued).push_back(std::move(work));
  return sticky_error;
}

}  // namespace

void kg::emulator::enqueue_kernel(cudaStream_t stream, Grid grid, std::function<void()> thread) {
  if (grid.blocks < 1 || grid.blocks > 0x7fff'ffff || grid.threads > kMostThreads ||
      grid.shared_bytes > kMostSharedBytes) {
    last_error = cudaErrorInvalidConfiguration;
    return;
  }
  enqueue(stream, [grid, thread = std::move(thread)] { sticky_error = run_grid(grid, thread); });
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
    default:
      return "operation not permitted when stream is capturing";
  }
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  *stream = streams().emplace_back(std::make_unique<CUstream_st>()).get();
  return sticky_error;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  CUstream_st& own = named(stream);
  own.is_invalidated = own.is_capturing;
  if (own.is_invalidated) return last_error = cudaErrorStreamCaptureUnsupported;
  for (const auto& work : std::exchange(own.queued, {})) {
    if (sticky_error == cudaSuccess) work();
  }
  return sticky_error;
}

cudaError_t cudaDeviceSynchronize() {
  for (const auto& stream : streams()) {
    if (const cudaError_t error = cudaStreamSynchronize(stream.get())) return error;
  }
  return cudaSuccess;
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
  *executable = new CUgraphExec_st{graph->nodes};
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  for (const auto& node : executable->nodes) enqueue(stream, node);
  return sticky_error;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st;
  return cudaSuccess;
}

// Work that is still queued may name the event.
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  cudaDeviceSynchronize();
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return enqueue(stream, [event] { event->nanoseconds = kg::gpu::nanoseconds(); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  *milliseconds = static_cast<float>(stop->nanoseconds - start->nanoseconds) / 1e6F;
  return sticky_error;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
