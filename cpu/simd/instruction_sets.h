// The instruction sets that each Highway body is built for. Include it before Highway.
#pragma once

// Scalable vectors cannot go in arrays, and the newer x86 targets add nothing that is used here.
#define HWY_DISABLED_TARGETS \
  (HWY_ALL_SVE | HWY_NEON | HWY_NEON_BF16 | HWY_SSSE3 | HWY_AVX3_SPR | HWY_AVX10_2)
#include <hwy/targets.h>

#include <kernelgate/variant.h>

namespace kg::simd {

// Highway's own test, since its targets use more extensions than their names say.
template <std::int64_t kHighwayTarget>
constexpr Target highway_target(const Target& named) {
  return {named.name, [](std::string_view name) {
            // Highway offers its bf16 target on AMD's CPUs only, though it runs on any with the
            // instruction.
            const bool is_bf16 = kHighwayTarget == HWY_AVX3_ZEN4;
            return (hwy::SupportedTargets() & (is_bf16 ? HWY_AVX3_DL : kHighwayTarget)) != 0 &&
                           (!is_bf16 || why_instruction_set_is_unavailable(name).empty())
                       ? ""
                       : "this CPU lacks " + std::string(name);
          }};
}

template <class T>
std::string precision_of() {
  return Numerics{format_of<T>(), format_of<T>(), format_of<T>()}.precision();
}

// For registering in a loop.
inline bool register_variant(const Registration&) { return true; }

}  // namespace kg::simd

// Lists ENTRY(our target, Highway's name for it). VNNI adds nothing for floats, and the wide sets
// are those that convert fp16.
#if HWY_ARCH_X86
#define KG_WIDE_SETS(ENTRY) ENTRY(avx2, AVX2), ENTRY(avx512, AVX3)
#define KG_FLOAT_SETS(ENTRY) ENTRY(sse4, SSE4), KG_WIDE_SETS(ENTRY)
#define KG_BF16_SETS(ENTRY) ENTRY(avx2, AVX2), ENTRY(avx512_bf16, AVX3_ZEN4)
#define KG_INT8_SETS(ENTRY) KG_FLOAT_SETS(ENTRY), ENTRY(avx512_vnni, AVX3_DL)
#else
#define KG_FLOAT_SETS(ENTRY) ENTRY(neon, NEON_WITHOUT_AES)
#define KG_WIDE_SETS(ENTRY) KG_FLOAT_SETS(ENTRY)
#define KG_BF16_SETS(ENTRY) KG_FLOAT_SETS(ENTRY)
#define KG_INT8_SETS(ENTRY) KG_FLOAT_SETS(ENTRY)
#endif
