#include "bench/measure/ceilings.h"

#include <benchmark/benchmark.h>

#include <cstring>

#include <kernelgate/device.h>

#ifdef __x86_64__
#include <cpuid.h>

#include <bit>
#include <cmath>
#endif

namespace kg {
namespace {

// Short tries, so that some are not interrupted.
double best_seconds(const std::function<void()>& work, int tries) {
  double best = HUGE_VAL;
  for (int i = 0; i < tries; ++i) best = std::min(best, host_device().time(work, 1));
  return best;
}

#ifdef __x86_64__

constexpr Index kRounds = 20000;
constexpr Index kChains = 14;

// Independent chains of one instruction on zeros, in assembly so that no compiler setting matters.
// `\\r` is the number of the register that it adds to.
#define KG_CHAINS(INSTRUCTION)                                                                   \
  [] {                                                                                           \
    Index rounds = kRounds;                                                                      \
    asm volatile("vzeroall\n1:\n.irp r,0,1,2,3,4,5,6,7,8,9,10,11,12,13\n" INSTRUCTION            \
                 "\n.endr\ndec %0\njnz 1b\nvzeroupper"                                           \
                 : "+r"(rounds)                                                                  \
                 :                                                                               \
                 : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                   "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");                \
  }

bool has_matrix_unit() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (edx & (1U << 24U)) != 0;
}

double measure_peak(Format format) {
  const auto rate = [](const std::function<void()>& chains, double each) {
    return each * kRounds * kChains / best_seconds(chains, 200);
  };
  if (!__builtin_cpu_supports("fma") || !__builtin_cpu_supports("avx2")) return 0;
  const bool wide = __builtin_cpu_supports("avx512bw");
  const double single = wide ? rate(KG_CHAINS("vfmadd231ps %%zmm14,%%zmm15,%%zmm\\r"), 32)
                             : rate(KG_CHAINS("vfmadd231ps %%ymm14,%%ymm15,%%ymm\\r"), 16);
  if (format == f32) return single;
  if (has_matrix_unit()) return 0;
  if (is_integer(format)) {
    // Without the dot product, no sequence of instructions does more than it would.
    return __builtin_cpu_supports("avx512vnni")
               ? rate(KG_CHAINS("vpdpbusd %%zmm14,%%zmm15,%%zmm\\r"), 128)
               : 4 * single;
  }
  if (format != bf16 || !__builtin_cpu_supports("avx512bf16")) return single;
  return std::max(single, rate(KG_CHAINS("vdpbf16ps %%zmm14,%%zmm15,%%zmm\\r"), 64));
}

#else

double measure_peak(Format) { return 0; }

#endif

using Line = std::uint64_t __attribute__((vector_size(64)));

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
void read_lines(const Line* lines, Index count) {
  // In several streams, which prefetchers follow better than one.
  constexpr Index kStreams = 4;
  Line sum{};
  for (Index i = 0; i < count / kStreams; ++i) {
    sum |= (lines[i] | lines[i + count / kStreams]) |
           (lines[i + 2 * count / kStreams] | lines[i + 3 * count / kStreams]);
  }
  benchmark::DoNotOptimize(sum);
}

// The best of reading, writing and copying.
double measure_bandwidth(Index bytes) {
  const Region region = host_device().allocate(bytes, true);
  std::byte* start = region.start.get();
  const Index repeats = std::max<Index>((Index{4} << 20) / bytes, 1);
  const int tries =
      static_cast<int>(std::clamp<Index>((Index{128} << 20) / bytes / repeats, 3, 30));
  const std::array<std::function<void()>, 3> ways{
      [&] { std::memset(start, 1, bytes); },
      [&] { std::memcpy(start, start + bytes / 2, bytes / 2); },
      [&] { read_lines(reinterpret_cast<const Line*>(start), bytes / Index{sizeof(Line)}); }};
  double best = HUGE_VAL;
  for (const auto& way : ways) {
    best = std::min(best, best_seconds(
                              [&] {
                                for (Index i = 0; i < repeats; ++i) way();
                              },
                              tries));
  }
  return static_cast<double>(bytes * repeats) / best;
}

}  // namespace

double Ceilings::operations(Format format) {
  if (is_integer(format)) format = s8;
  if (!peaks_.contains(format)) peaks_[format] = measure_peak(format);
  return peaks_[format];
}

// At a size that is no larger, and so no slower. The caches' stated sizes are no guide in a virtual
// machine.
double Ceilings::bandwidth(double bytes) {
  const auto size =
      std::bit_floor(static_cast<std::uint64_t>(std::clamp(bytes, kSmallestSet, kLargestSet)));
  const auto [entry, added] = bandwidths_.try_emplace(static_cast<double>(size));
  if (added) entry->second = measure_bandwidth(static_cast<Index>(size));
  return entry->second;
}

bool frequency_scales() { return benchmark::CPUInfo::Get().scaling == benchmark::CPUInfo::ENABLED; }

}  // namespace kg
