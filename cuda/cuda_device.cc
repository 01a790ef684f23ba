// Compiled into users' suites with their own toolkit, so it uses no library but CUDA's.
#include "cuda/cuda_device.h"

#include <stdexcept>

namespace kg {
namespace {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

Owned<cudaEvent_t> make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event), "cudaEventCreate");
  return {event, cudaEventDestroy};
}

cudaDeviceProp properties() {
  cudaDeviceProp device{};
  check_cuda(cudaGetDeviceProperties(&device, 0), "cudaGetDeviceProperties");
  return device;
}

class CudaDevice final : public Device {
 public:
  Region allocate(Index bytes, bool) override {
    bytes = (bytes / 256 + 1) * 256;
    void* start = nullptr;
    check_cuda(cudaMalloc(&start, bytes), "cudaMalloc");
    return {{static_cast<std::byte*>(start), [](std::byte* memory) { cudaFree(memory); }}, bytes};
  }

  bool is_host() const override { return false; }
  void upload(void* to, const void* from, Index bytes) override {
    finish(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, own_stream()), "upload");
  }
  void download(void* to, const void* from, Index bytes) override {
    finish(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, own_stream()), "download");
  }
  void fill(void* to, std::byte value, Index bytes) override {
    finish(cudaMemsetAsync(to, static_cast<int>(value), bytes, own_stream()), "fill");
  }

  void* stream() override { return own_stream(); }
  void call(const std::function<void()>& work) override {
    work();
    finish(cudaGetLastError(), "the kernel");
  }

  // Replays a graph of the calls, since launching a small kernel takes longer than running it.
  double time(const std::function<void()>& work, Index calls) override {
    const auto graph = capture(work, calls);
    cudaGraphExec_t executable = nullptr;
    check_cuda(cudaGraphInstantiate(&executable, graph.get(), 0), "cudaGraphInstantiate");
    const Owned<cudaGraphExec_t> owner(executable, cudaGraphExecDestroy);
    const auto replay = [&] {
      check_cuda(cudaGraphLaunch(executable, own_stream()), "cudaGraphLaunch");
    };
    // The first replay uploads the graph, and keeps the GPU busy while the second is queued.
    return between_events(replay, replay);
  }

  // Filling other memory empties the L2 cache, and keeps the GPU busy while the call is queued.
  double time_cold(const std::function<void()>& work) override {
    if (!evictor_.start) evictor_ = allocate(4 * Index{properties_.l2CacheSize}, true);
    return between_events(
        [&] {
          check_cuda(cudaMemsetAsync(evictor_.start.get(), 0, evictor_.bytes, own_stream()),
                     "cudaMemsetAsync");
        },
        work);
  }

  std::string architecture() const override {
    return "sm_" + std::to_string(properties_.major) + std::to_string(properties_.minor);
  }
  std::string hardware() const override {
    int driver = 0;
    check_cuda(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
    return std::string(properties_.name) + ", " + std::to_string(properties_.multiProcessorCount) +
           " SMs, driver API " + std::to_string(driver) + ", runtime " +
           std::to_string(CUDART_VERSION);
  }

 private:
  // Made on first use, so that listing cases does not pay for a CUDA context.
  cudaStream_t own_stream() {
    if (stream_ == nullptr) {
      check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreate");
    }
    return stream_;
  }

  void finish(cudaError_t status, const char* what) {
    check_cuda(status, what);
    check_cuda(cudaStreamSynchronize(own_stream()), what);
  }

  double between_events(const std::function<void()>& before, const std::function<void()>& work) {
    const auto start = make_event();
    const auto stop = make_event();
    before();
    check_cuda(cudaEventRecord(start.get(), own_stream()), "cudaEventRecord");
    work();
    finish(cudaEventRecord(stop.get(), own_stream()), "the timed calls");
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()),
               "cudaEventElapsedTime");
    return milliseconds / 1e3;
  }

  Owned<cudaGraph_t> capture(const std::function<void()>& work, Index calls) {
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamBeginCapture(own_stream(), cudaStreamCaptureModeThreadLocal),
               "cudaStreamBeginCapture");
    try {
      for (Index i = 0; i < calls; ++i) work();
    } catch (...) {
      if (cudaStreamEndCapture(own_stream(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    check_cuda(cudaStreamEndCapture(own_stream(), &graph), "capturing the kernel in a graph");
    return {graph, cudaGraphDestroy};
  }

  cudaDeviceProp properties_ = properties();
  cudaStream_t stream_ = nullptr;
  Region evictor_;
};

}  // namespace

void check_cuda(cudaError_t status, const char* what) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string(what) + ": " + cudaGetErrorString(status));
}

std::string cuda_absence(std::string_view) {
  static const std::string reason = []() -> std::string {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) return std::string("no usable GPU: ") + cudaGetErrorString(status);
    return properties().major >= 8 ? "" : "the GPU is older than sm_80";
  }();
  return reason;
}

Device& cuda_device() {
  static CudaDevice device;
  return device;
}

}  // namespace kg
