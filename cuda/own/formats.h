#pragma once
#include <kernelgate/cuda.h>
#include <kernelgate/variant.h>

namespace kg::gpu {

// Registers make(Half{}) as f16_cuda and make(BFloat16{}) as bf16_cuda.
struct InBothFormats {
  template <class Make>
  explicit InBothFormats(Make make, std::source_location where = std::source_location::current()) {
    add(make(Half{}), "f16_cuda", where);
    add(make(BFloat16{}), "bf16_cuda", where);
  }

 private:
  template <class Variant>
  static void add(Variant variant, const char* name, std::source_location where) {
    variant.name = name;
    variant.target = cuda;
    variant.needs.alignment = 16;
    add_to_registry(erase_types(variant, where));
  }
};

}  // namespace kg::gpu
