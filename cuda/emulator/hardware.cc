// In place of the CUDA runtime and driver: the GPU's identity, and its memory, which is the host's.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>

#include "cuda/emulator/simt.h"
#include "cuda/emulator/tally.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)

namespace {

CUresult result_of(bool succeeded) { return succeeded ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult granularity(std::size_t* bytes, const CUmemAllocationProp*,
                     CUmemAllocationGranularity_flags) {
  *bytes = 1U << 16U;
  return CUDA_SUCCESS;
}

CUresult reserve(CUdeviceptr* base, std::size_t bytes, std::size_t, CUdeviceptr,
                 unsigned long long) {
  void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *base = reinterpret_cast<CUdeviceptr>(start);
  return result_of(start != MAP_FAILED);
}

CUresult free_range(CUdeviceptr base, std::size_t bytes) {
  return result_of(munmap(reinterpret_cast<void*>(base), bytes) == 0);
}

// A handle is its size, so that mapping can check it.
CUresult create(CUmemGenericAllocationHandle* handle, std::size_t bytes, const CUmemAllocationProp*,
                unsigned long long) {
  ++kg::emulator::tally().allocations;
  *handle = bytes;
  return result_of(bytes % (1U << 16U) == 0);
}

CUresult release(CUmemGenericAllocationHandle) { return CUDA_SUCCESS; }

CUresult map(CUdeviceptr, std::size_t bytes, std::size_t offset,
             CUmemGenericAllocationHandle handle, unsigned long long) {
  return result_of(offset == 0 && bytes == handle);
}

CUresult unmap(CUdeviceptr start, std::size_t bytes) {
  return result_of(mprotect(reinterpret_cast<void*>(start), bytes, PROT_NONE) == 0);
}

CUresult set_access(CUdeviceptr start, std::size_t bytes, const CUmemAccessDesc*, std::size_t) {
  return result_of(mprotect(reinterpret_cast<void*>(start), bytes, PROT_READ | PROT_WRITE) == 0);
}

// Through the driver's own type, so that the signatures are checked.
template <class Function>
void* as(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  const std::map<std::string_view, void*> functions{
      {"cuMemGetAllocationGranularity", as<decltype(cuMemGetAllocationGranularity)>(granularity)},
      {"cuMemAddressReserve", as<decltype(cuMemAddressReserve)>(reserve)},
      {"cuMemAddressFree", as<decltype(cuMemAddressFree)>(free_range)},
      {"cuMemCreate", as<decltype(cuMemCreate)>(create)},
      {"cuMemRelease", as<decltype(cuMemRelease)>(release)},
      {"cuMemMap", as<decltype(cuMemMap)>(map)},
      {"cuMemUnmap", as<decltype(cuMemUnmap)>(unmap)},
      {"cuMemSetAccess", as<decltype(cuMemSetAccess)>(set_access)}};
  *function = functions.at(name);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** start, std::size_t bytes) {
  if (const cudaError_t error = kg::emulator::refuse_during_capture()) return error;
  ++kg::emulator::tally().allocations;
  return posix_memalign(start, 256, bytes) == 0 ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void* start) {
  cudaDeviceSynchronize();
  std::free(start);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** start, std::size_t bytes, unsigned) {
  return cudaMalloc(start, bytes);
}

cudaError_t cudaFreeHost(void* start) { return cudaFree(start); }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

// No real GPU is sm_99, so these results can never stand in for a real one's baseline.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  std::snprintf(properties->name, sizeof properties->name, "CPU emulator");
  properties->major = properties->minor = 9;
  properties->multiProcessorCount = 1;
  properties->l2CacheSize = 1 << 20;
  properties->totalGlobalMem = std::size_t{80} << 30U;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  const bool is_exclusive = std::getenv(kg::emulator::kExclusiveVariable) != nullptr;
  *value = is_exclusive ? cudaComputeModeExclusiveProcess : cudaComputeModeDefault;
  return attribute == cudaDevAttrComputeMode ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* address, int size, int) {
  std::snprintf(address, size, "emulated");
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
