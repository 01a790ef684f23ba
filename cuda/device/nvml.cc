#include "nvml.h"

#include <dlfcn.h>

#include <array>

#include <kernelgate/cuda.h>

namespace kg::gpu {
namespace {

constexpr int kSmClock = 1, kMemoryClock = 2;

// Being idle, and clocks that were set on purpose, are no throttling.
constexpr std::array<std::pair<std::uint64_t, const char*>, 6> kCauses{{
    {0x04, "power cap"},
    {0x08, "hardware slowdown"},
    {0x10, "sync boost"},
    {0x20, "temperature"},
    {0x40, "hardware temperature limit"},
    {0x80, "power brake"},
}};

// Loaded by name, since a suite that linked it would not start without a driver.
template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

// By its address, since CUDA and NVML number GPUs differently.
void* first_gpu() {
  std::array<char, 32> address{};
  check_cuda(cudaDeviceGetPCIBusId(address.data(), address.size(), 0), "cudaDeviceGetPCIBusId");
  void* gpu = nullptr;
  return call("nvmlInit_v2") && call("nvmlDeviceGetHandleByPciBusId_v2", address.data(), &gpu)
             ? gpu
             : nullptr;
}

}  // namespace

Clocks read_clocks() {
  static void* const gpu = first_gpu();
  if (gpu == nullptr) return {};
  unsigned core = 0;
  unsigned memory = 0;
  std::uint64_t causes = 0;
  call("nvmlDeviceGetClockInfo", gpu, kSmClock, &core);
  call("nvmlDeviceGetClockInfo", gpu, kMemoryClock, &memory);
  call("nvmlDeviceGetCurrentClocksEventReasons", gpu, &causes);
  Clocks clocks{static_cast<int>(core), static_cast<int>(memory)};
  for (const auto& [bit, name] : kCauses) {
    if ((causes & bit) != 0) clocks.throttled_by.emplace_back(name);
  }
  return clocks;
}

}  // namespace kg::gpu
