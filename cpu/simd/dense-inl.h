// The dense micro-kernel. Highway includes this once per instruction set.
#if defined(KG_DENSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KG_DENSE_INL_H
#undef KG_DENSE_INL_H
#else
#define KG_DENSE_INL_H
#endif

#include "cpu/simd/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {

inline constexpr int kVectors = HWY_ARCH_ARM_A64 || HWY_TARGET <= HWY_AVX3 ? 4 : 2;

// Without a dot instruction, operands widen, which takes twice the registers. A narrow tile needs
// more rows to hide the latency of its sums.
template <class Input>
constexpr int tile_rows(int vectors) {
  const bool widens = std::is_integral_v<Input>
                          ? !(HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL)
                          : std::is_same_v<Input, BFloat16> && !HWY_NATIVE_DOT_BF16;
  return widens ? 4 : vectors < kVectors ? 8 : 6;
}

// The weights that come next are fetched a little in every step of every tile.
struct Lookahead {
  const char* next;
  Index step;
};

template <class Input, int kRows, int kWide>
HWY_INLINE void finish_tile(const Block<Input>& block, Index first_row,
                            Sums<Input> (&sums)[kRows][kWide]) {
  // Chunks start from zero and are added afterwards, which keeps a long sum's error small.
  const SumTag<Input> tag;
  const Index carried = first_row * kWide * kLanes;
  if (!block.is_first) {
    KG_UNROLL for (int i = 0; i < kRows * kWide; ++i) {
      sums[i / kWide][i % kWide] =
          hn::Add(sums[i / kWide][i % kWide], hn::Load(tag, block.partial + carried + i * kLanes));
    }
  }
  if (!block.is_last) {
    KG_UNROLL for (int i = 0; i < kRows * kWide; ++i)
        hn::Store(sums[i / kWide][i % kWide], tag, block.partial + carried + i * kLanes);
    return;
  }
  Input* outputs[kRows];
  KG_UNROLL for (int r = 0; r < kRows; ++r) outputs[r] =
      block.output + block.rows[first_row + r].output;
  Finisher<Input> finisher(block.finish);
  KG_UNROLL for (int v = 0; v < kWide; ++v) {
    finisher.set_channels(block.bias + v * kLanes,
                          std::is_integral_v<Input> ? block.multiplier + v * kLanes : nullptr);
    const Index count = v + 1 < kWide ? kLanes : block.columns - v * kLanes;
    KG_UNROLL for (int r = 0; r < kRows; ++r)
        finisher.store(sums[r][v], outputs[r] + v * kLanes, count);
  }
}

// Not inlined, or the finisher's constants would take registers from the inner loop.
template <class Input, int kRows, int kWide>
HWY_NOINLINE void tile(const Block<Input>& block, Index first_row, Lookahead ahead) {
  constexpr Index kStep = kLanes * kPerUnit<Input>;
  Sums<Input> sums[kRows][kWide];
  const Input* inputs[kRows];
  KG_UNROLL for (int r = 0; r < kRows; ++r) {
    inputs[r] = block.input + block.rows[first_row + r].input;
    KG_UNROLL for (int v = 0; v < kWide; ++v) sums[r][v] = hn::Zero(SumTag<Input>());
  }
  const WeightOf<Input>* weights = block.weights;
  const auto add_unit = [&]<Index kValues>(Index at) HWY_ATTR __attribute__((always_inline)) {
    Sums<Input> w[kWide];
    KG_UNROLL for (int v = 0; v < kWide; ++v) w[v] = load_units<Input>(weights + v * kStep);
    weights += kWide * kStep;
    if constexpr (kWide > 1) __builtin_prefetch(ahead.next, 0, 2);
    if constexpr (kWide * kLanes > 16) __builtin_prefetch(ahead.next + 64, 0, 2);
    ahead.next += ahead.step;
    KG_UNROLL for (int r = 0; r < kRows; ++r) {
      const Sums<Input> x = broadcast_unit<Input, kValues>(inputs[r] + at);
      KG_UNROLL for (int v = 0; v < kWide; ++v) sums[r][v] =
          multiply_add<Input>(x, w[v], sums[r][v]);
    }
  };
  // A zero weight would not silence a NaN that follows the run.
  const bool ends_early = std::is_same_v<Input, BFloat16> && block.ends_early;
  for (Index tap = 0; tap < block.tap_count; ++tap) {
    const Index end =
        block.taps[tap].input + (block.units - (ends_early ? 1 : 0)) * kPerUnit<Input>;
    for (Index at = block.taps[tap].input; at < end; at += kPerUnit<Input>)
      add_unit.template operator()<kPerUnit<Input>>(at);
    if (ends_early) add_unit.template operator()<1>(end);
  }
  finish_tile(block, first_row, sums);
}

// Whole tiles from `row` on, then one lower tile for the rest.
template <class Input, int kWide, int kRows = tile_rows<Input>(kWide)>
void tiles(const Block<Input>& block, Index row, Lookahead ahead) {
  for (; row + kRows <= block.row_count; row += kRows) {
    tile<Input, kRows, kWide>(block, row, ahead);
    ahead.next += ahead.step * block.tap_count * block.units;
  }
  if constexpr (kRows > 1) {
    if (row < block.row_count) tiles<Input, kWide, (kRows > 4 ? 4 : kRows - 1)>(block, row, ahead);
  }
}

template <class Input, int kWide = kVectors>
void dense(const Block<Input>& block) {
  if constexpr (kWide > 1) {
    if (block.columns <= (kWide - 1) * kLanes) return dense<Input, kWide - 1>(block);
  }
  constexpr int kRows = tile_rows<Input>(kWide);
  constexpr Index kStepBytes = kWide * kLanes * kPerUnit<Input> * sizeof(Input);
  const Index tile_count = (block.row_count + kRows - 1) / kRows;
  // A lone tile reads each weight once, in order, which the hardware foresees by itself.
  tiles<Input, kWide>(
      block, 0,
      {reinterpret_cast<const char*>(block.weights) + block.tap_count * block.units * kStepBytes,
       tile_count == 1 ? 0 : (kStepBytes + tile_count - 1) / tile_count});
}

}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
