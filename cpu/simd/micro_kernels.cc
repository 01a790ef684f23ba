// Highway compiles this file once per instruction set.
#include "cpu/simd/micro_kernels.h"

#include <utility>

#include "cpu/simd/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/micro_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/dense-inl.h"
#include "cpu/simd/sliding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

template <class Input>
MicroKernels<Input> micro_kernels() {
  MicroKernels<Input> kernels{kLanes, kVectors * kLanes, dense<Input>, nullptr};
  // fp16 serves matmul only.
  if constexpr (!std::is_same_v<Input, Half>) kernels.sliding = sliding<Input>;
  return kernels;
}

}  // namespace
}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kg::simd {

#define KG_KERNELS(target, HIGHWAY, Type) \
  {highway_target<HWY_##HIGHWAY>(target), N_##HIGHWAY::micro_kernels<Type>}
#define KG_F32(target, HIGHWAY) KG_KERNELS(target, HIGHWAY, float)
#define KG_BF16(target, HIGHWAY) KG_KERNELS(target, HIGHWAY, BFloat16)
#define KG_F16(target, HIGHWAY) KG_KERNELS(target, HIGHWAY, Half)
#define KG_INT8(target, HIGHWAY) KG_KERNELS(target, HIGHWAY, std::uint8_t)

std::vector<Build<float>> f32_builds() { return {KG_FLOAT_SETS(KG_F32)}; }
std::vector<Build<BFloat16>> bf16_builds() { return {KG_BF16_SETS(KG_BF16)}; }
std::vector<Build<Half>> f16_builds() { return {KG_WIDE_SETS(KG_F16)}; }
std::vector<Build<std::uint8_t>> int8_builds() { return {KG_INT8_SETS(KG_INT8)}; }

MicroKernels<float> f32_kernels(const Target& target) {
  const auto builds = f32_builds();
  return std::ranges::find(builds, std::string_view(target.name),
                           [](auto& build) { return build.target.name; })
      ->kernels();
}

}  // namespace kg::simd
#endif
