// This folder is compiled into users' suites with their own toolkit, so it uses no library but
// CUDA's.
#include <algorithm>
#include <optional>
#include <stdexcept>

#include <kernelgate/cuda.h>
#include <kernelgate/region_cache.h>

#include "guarded_memory.h"
#include "kernels.h"
#include "nvml.h"
#include "owned.h"
#include "transfers.h"

namespace kg {
namespace {

using gpu::Owned;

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

// An error that comes back after it has been read is sticky, whichever library reported it first.
template <class Work>
auto watching_the_context(Work work) {
  try {
    return work();
  } catch (const std::exception&) {
    cudaGetLastError();
    if (const cudaError_t status = cudaDeviceSynchronize(); status != cudaSuccess)
      throw DeviceLost(std::string("the GPU faulted: ") + cudaGetErrorString(status));
    throw;
  }
}

// For every stream, so that no stray work outlives its buffers.
void finish_kernels() {
  check_cuda(cudaGetLastError(), "a launch");
  check_cuda(cudaDeviceSynchronize(), "the kernel");
}

class CudaDevice final : public Device {
 public:
  void open() override { own_stream(); }

  // Processes take turns on a GPU, so more than a few only add contexts, of up to 1 GB each.
  Capacity capacity() const override {
    constexpr double kBytesPerProcess = 4e9;
    const auto bytes = static_cast<double>(properties_.totalGlobalMem);
    int mode = cudaComputeModeDefault;
    check_cuda(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, 0), "cudaDeviceGetAttribute");
    if (mode != cudaComputeModeDefault) return {1, bytes};
    return {std::clamp(static_cast<int>(bytes / kBytesPerProcess), 2, 4), bytes};
  }

  Region allocate(Index bytes, bool timed) override {
    own_stream();
    bytes = std::max<Index>(bytes, 1);
    if (!timed) {
      bytes = round_up(bytes, gpu::mapping_granularity());
      return cache_.lend(bytes, [bytes] { return gpu::map_guarded(bytes); });
    }
    void* start = nullptr;
    check_cuda(cudaMalloc(&start, bytes), "cudaMalloc");
    return {{static_cast<std::byte*>(start), [](std::byte* memory) { cudaFree(memory); }}, bytes};
  }

  bool is_host() const override { return false; }
  void upload(void* to, const void* from, Index bytes) override {
    transfers().upload(to, from, bytes);
  }
  void download(void* to, const void* from, Index bytes) override {
    transfers().download(to, from, bytes);
  }
  void fill(void* to, std::byte value, Index bytes) override { transfers().fill(to, value, bytes); }
  void batch(const std::function<void()>& work) override { transfers().batch(work); }

  void* stream() override { return own_stream(); }
  void call(const std::function<void()>& work) override {
    watching_the_context([&] {
      work();
      finish_kernels();
    });
  }

  std::string call_without_stream(const std::function<void()>& work) override {
    try {
      call([&] { capture(work, 1); });
      return "";
    } catch (const DeviceLost&) {
      throw;
    } catch (const std::runtime_error& error) {
      return std::string("it waits, or leaves work unjoined, so no graph can hold it: ") +
             error.what();
    }
  }

  // Replays a graph of the calls, since launching a small kernel takes longer than running it.
  Timer timer(const std::function<void()>& work, Index calls) override {
    const auto replay = watching_the_context([&]() -> std::function<void()> {
      const auto graph = capture(work, calls);
      cudaGraphExec_t executable = nullptr;
      check_cuda(cudaGraphInstantiate(&executable, graph.get(), 0), "cudaGraphInstantiate");
      auto launch = [this,
                     owner = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)] {
        check_cuda(cudaGraphLaunch(owner.get(), own_stream()), "cudaGraphLaunch");
      };
      launch();  // Uploads the graph.
      finish_kernels();
      return launch;
    });
    return [this, replay] {
      return watching_the_context([&] { return behind_a_blocker([] {}, replay); });
    };
  }

  // Filling other memory empties the L2 cache.
  double time_cold(const std::function<void()>& work) override {
    return watching_the_context([&] {
      if (!evictor_.start) evictor_ = allocate(2 * Index{properties_.l2CacheSize}, true);
      const auto evict = [&] {
        check_cuda(cudaMemsetAsync(evictor_.start.get(), 0, evictor_.bytes, own_stream()),
                   "cudaMemsetAsync");
      };
      return behind_a_blocker(evict, work);
    });
  }

  Clocks clocks() override { return gpu::read_clocks(); }

  void multiply(const double* a, const double* b, double* c, Index m, Index n, Index k) override {
    constexpr Index kBytes = sizeof(double);
    const Region memory = allocate((m * k + k * n + m * n) * kBytes, true);
    auto* left = reinterpret_cast<double*>(memory.start.get());
    double* right = left + m * k;
    double* result = right + k * n;
    batch([&] {
      upload(left, a, m * k * kBytes);
      upload(right, b, k * n * kBytes);
    });
    call([&] { gpu::multiply({left, right, result, m, n, k}, own_stream()); });
    download(c, result, m * n * kBytes);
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
    if (stream_ == nullptr && opening_ == cudaSuccess)
      opening_ = cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking);
    if (opening_ != cudaSuccess) {
      throw DeviceUnavailable(std::string("cannot make a CUDA context: ") +
                              cudaGetErrorString(opening_));
    }
    return stream_;
  }

  gpu::Transfers& transfers() {
    if (!transfers_) transfers_.emplace(own_stream());
    return *transfers_;
  }

  // The seconds of `work`. A host that is only busy gets a second try.
  double behind_a_blocker(const std::function<void()>& set_up, const std::function<void()>& work) {
    for (int tries = 0; tries < 2; ++tries) {
      set_up();
      if (const auto seconds = try_behind_a_blocker(work)) return *seconds;
    }
    throw std::runtime_error(
        "its timed calls took over a second to queue, as when it waits for its own stream; if it "
        "must wait, declare .needs = {.synchronous = true}");
  }

  // The work and both its events are queued before the GPU starts on any, so that the host's time
  // to launch stays out. Nothing if the GPU gave up waiting for that.
  std::optional<double> try_behind_a_blocker(const std::function<void()>& work) {
    if (!blocker_) blocker_ = gpu::pinned_memory(sizeof(gpu::Blocker));
    volatile auto* blocker = static_cast<gpu::Blocker*>(blocker_.get());
    const auto start = make_event();
    const auto stop = make_event();
    {
      const auto release = [](volatile gpu::Blocker* held) { held->is_released = 1; };
      const std::unique_ptr<volatile gpu::Blocker, decltype(release)> held(blocker, release);
      blocker->is_released = 0;
      blocker->gave_up = 0;
      gpu::block_stream(blocker, own_stream());
      check_cuda(cudaEventRecord(start.get(), own_stream()), "cudaEventRecord");
      work();
      check_cuda(cudaEventRecord(stop.get(), own_stream()), "cudaEventRecord");
    }
    finish_kernels();
    if (blocker->gave_up != 0) return std::nullopt;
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
  cudaError_t opening_ = cudaSuccess;
  std::optional<gpu::Transfers> transfers_;
  RegionCache cache_{Index{64} << 20, Index{1} << 30};
  Region evictor_;
  Owned<void*> blocker_{nullptr, cudaFreeHost};
};

}  // namespace

void check_cuda(cudaError_t status, const char* what) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string(what) + ": " + cudaGetErrorString(status));
}

std::string why_cuda_is_unavailable(std::string_view) {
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
