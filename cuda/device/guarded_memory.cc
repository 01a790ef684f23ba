#include "guarded_memory.h"

#include <cuda.h>

#include <new>

#include <kernelgate/cuda.h>

namespace kg::gpu {
namespace {

// Found through the runtime, since a suite that linked the driver would not start without one.
template <class Function>
class DriverCall {
 public:
  explicit DriverCall(const char* name) : name_(name) {
#if CUDART_VERSION >= 12050
    check_cuda(cudaGetDriverEntryPointByVersion(name, &address_, 12000, cudaEnableDefault, nullptr),
               name);
#else
    check_cuda(cudaGetDriverEntryPoint(name, &address_, cudaEnableDefault, nullptr), name);
#endif
    if (address_ == nullptr) throw std::runtime_error(std::string("the driver lacks ") + name);
  }

  Function* unchecked() const { return reinterpret_cast<Function*>(address_); }
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    const CUresult result = unchecked()(arguments...);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (result != CUDA_SUCCESS)
      throw std::runtime_error(std::string(name_) + ": driver error " + std::to_string(result));
  }

 private:
  const char* name_;
  void* address_ = nullptr;
};

struct Driver {
  DriverCall<decltype(cuMemGetAllocationGranularity)> granularity{"cuMemGetAllocationGranularity"};
  DriverCall<decltype(cuMemAddressReserve)> reserve{"cuMemAddressReserve"};
  DriverCall<decltype(cuMemAddressFree)> free{"cuMemAddressFree"};
  DriverCall<decltype(cuMemCreate)> create{"cuMemCreate"};
  DriverCall<decltype(cuMemRelease)> release{"cuMemRelease"};
  DriverCall<decltype(cuMemMap)> map{"cuMemMap"};
  DriverCall<decltype(cuMemUnmap)> unmap{"cuMemUnmap"};
  DriverCall<decltype(cuMemSetAccess)> set_access{"cuMemSetAccess"};
};

const Driver& driver() {
  static const Driver calls;
  return calls;
}

CUmemAllocationProp on_first_gpu() {
  CUmemAllocationProp properties{};  // NOLINT(bugprone-invalid-enum-default-initialization)
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  return properties;
}

// Undoes as many steps as were taken.
struct Mapping {
  Mapping(std::size_t size, std::size_t margin) : bytes(size), guard(margin) {}
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    cudaDeviceSynchronize();  // Unlike cudaFree, unmapping does not wait for queued work.
    if (is_mapped) calls.unmap.unchecked()(base + guard, bytes);
    if (is_created) calls.release.unchecked()(memory);
    if (base != 0) calls.free.unchecked()(base, bytes + 2 * guard);
  }

  const Driver& calls = driver();
  std::size_t bytes, guard;
  CUdeviceptr base = 0;
  CUmemGenericAllocationHandle memory = 0;
  bool is_created = false, is_mapped = false;
};

}  // namespace

Index mapping_granularity() {
  const CUmemAllocationProp properties = on_first_gpu();
  std::size_t bytes = 0;
  driver().granularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  return static_cast<Index>(bytes);
}

std::shared_ptr<std::byte> map_guarded(Index bytes) {
  const CUmemAllocationProp properties = on_first_gpu();
  const auto mapping = std::make_shared<Mapping>(bytes, mapping_granularity());
  driver().reserve(&mapping->base, bytes + 2 * mapping->guard, 0, 0, 0);
  driver().create(&mapping->memory, bytes, &properties, 0);
  mapping->is_created = true;
  const CUdeviceptr start = mapping->base + mapping->guard;
  driver().map(start, bytes, 0, mapping->memory, 0);
  mapping->is_mapped = true;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  driver().set_access(start, bytes, &access, 1);
  return {mapping, reinterpret_cast<std::byte*>(start)};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace kg::gpu
