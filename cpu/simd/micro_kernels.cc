// Highway compiles this file once per instruction set.
#include "cpu/simd/micro_kernels.h"

#include <cstring>

#include "cpu/simd/instruction_sets.h"

// Keeps a tile's sums in registers.
#define KG_UNROLL _Pragma("GCC unroll 24")

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/micro_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || HWY_TARGET <= HWY_AVX3;
constexpr int kVectors = kHas32Registers ? 4 : 2;
constexpr Index kLanes = hn::MaxLanes(hn::ScalableTag<float>());

struct F32 {
  using Input = float;
  using Sum = float;
  using D = hn::ScalableTag<Sum>;
  using V = hn::Vec<D>;
  [[maybe_unused]] static constexpr int kRows = 6;

  static HWY_INLINE V multiply_add(const Input* unit, V weights, V sum) {
    return hn::MulAdd(hn::Set(D(), *unit), weights, sum);
  }
  static HWY_INLINE V multiply_add_lanes(const Input* inputs, Index count, V weights, V sum) {
    return hn::MulAdd(count == kLanes ? hn::LoadU(D(), inputs) : hn::LoadN(D(), inputs, count),
                      weights, sum);
  }

  class Finisher {
   public:
    HWY_INLINE Finisher(const Block<Input, Sum>& block, Index column)
        : bias_(hn::Load(D(), block.bias + column)),
          lowest_(hn::Set(D(), block.lowest)),
          highest_(hn::Set(D(), block.highest)),
          clamps_(block.clamps) {}

    HWY_INLINE void store(V sum, Input* output, Index count) const {
      V y = hn::Add(sum, bias_);
      // By comparison, since Min and Max need not keep a NaN.
      if (clamps_)
        y = hn::IfThenElse(hn::Lt(y, lowest_), lowest_,
                           hn::IfThenElse(hn::Gt(y, highest_), highest_, y));
      count == kLanes ? hn::StoreU(y, D(), output) : hn::StoreN(y, D(), output, count);
    }

   private:
    V bias_, lowest_, highest_;
    bool clamps_;
  };
};

struct Int8 {
  using Input = std::uint8_t;
  using Sum = std::int32_t;
  using D = hn::ScalableTag<Sum>;
  using V = hn::Vec<D>;
  // Without a dot instruction, operands widen to 16 bits, which takes twice the registers.
  [[maybe_unused]] static constexpr int kRows = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL ? 6 : 4;

  static HWY_INLINE V multiply_add(const Input* unit, V weights, V sum) {
    std::int32_t quad = 0;
    std::memcpy(&quad, unit, sizeof quad);
    return hn::SumOfMulQuadAccumulate(
        D(), hn::BitCast(hn::Repartition<std::uint8_t, D>(), hn::Set(D(), quad)),
        hn::BitCast(hn::Repartition<std::int8_t, D>(), weights), sum);
  }
  static HWY_INLINE V multiply_add_lanes(const Input* inputs, Index count, V weights, V sum) {
    const hn::Rebind<Input, D> bytes;
    const hn::Repartition<std::int16_t, D> pairs;
    const V x = hn::PromoteTo(
        D(), count == kLanes ? hn::LoadU(bytes, inputs) : hn::LoadN(bytes, inputs, count));
    return hn::Add(
        sum, hn::WidenMulPairwiseAdd(D(), hn::BitCast(pairs, x), hn::BitCast(pairs, weights)));
  }

  class Finisher {
   public:
    HWY_INLINE Finisher(const Block<Input, Sum>& block, Index column)
        : bias_(hn::Load(D(), block.bias + column)),
          zero_(hn::Set(D(), block.output_zero)),
          multiplier_(hn::Load(F32::D(), block.multiplier + column)),
          lowest_(hn::Set(F32::D(), block.lowest)),
          highest_(hn::Set(F32::D(), block.highest)) {}

    HWY_INLINE void store(V sum, Input* output, Index count) const {
      const F32::V steps = hn::Mul(hn::ConvertTo(F32::D(), hn::Add(sum, bias_)), multiplier_);
      // Adding 1.5 * 2^23 rounds to even, and leaves the integer in the low bits.
      const F32::V rounded =
          hn::Add(hn::Clamp(steps, lowest_, highest_), hn::Set(F32::D(), 0x1.8p23F));
      const hn::Rebind<Input, D> bytes;
      const auto y = hn::TruncateTo(
          bytes, hn::BitCast(hn::RebindToUnsigned<D>(), hn::Add(hn::BitCast(D(), rounded), zero_)));
      count == kLanes ? hn::StoreU(y, bytes, output) : hn::StoreN(y, bytes, output, count);
    }

   private:
    V bias_, zero_;
    F32::V multiplier_, lowest_, highest_;
  };
};

template <class T>
using BlockOf = Block<typename T::Input, typename T::Sum>;

// The weights that come next are fetched a little in every step of every tile.
struct Lookahead {
  const char* next;
  Index step;
};

// Not inlined, or the finisher's constants would take registers from the inner loop.
template <class T, int kRows, int kWide>
HWY_NOINLINE void tile(const BlockOf<T>& block, Index first_row, Lookahead ahead) {
  constexpr Index kPerUnit = 4 / sizeof(typename T::Input);
  const typename T::D d;
  const Offsets* rows = block.rows + first_row;
  typename T::V sums[kRows][kWide];
  const typename T::Input* inputs[kRows];
  KG_UNROLL for (int r = 0; r < kRows; ++r) {
    inputs[r] = block.input + rows[r].input;
    KG_UNROLL for (int v = 0; v < kWide; ++v) sums[r][v] = hn::Zero(d);
  }

  const typename T::Sum* weights = block.weights;
  for (Index tap = 0; tap < block.tap_count; ++tap) {
    const Index end = block.taps[tap].input + block.units * kPerUnit;
    for (Index at = block.taps[tap].input; at < end; at += kPerUnit) {
      typename T::V w[kWide];
      KG_UNROLL for (int v = 0; v < kWide; ++v) w[v] = hn::Load(d, weights + v * kLanes);
      weights += kWide * kLanes;
      __builtin_prefetch(ahead.next, 0, 2);
      if constexpr (kWide * kLanes > 16) __builtin_prefetch(ahead.next + 64, 0, 2);
      ahead.next += ahead.step;
      KG_UNROLL for (int r = 0; r < kRows; ++r) {
        KG_UNROLL for (int v = 0; v < kWide; ++v) {
          sums[r][v] = T::multiply_add(inputs[r] + at, w[v], sums[r][v]);
        }
      }
    }
  }

  // Chunks start from zero and are added afterwards, which keeps a long sum's error small.
  typename T::Sum* partial = block.partial + first_row * kWide * kLanes;
  if (!block.is_first) {
    KG_UNROLL for (int i = 0; i < kRows * kWide; ++i) {
      sums[i / kWide][i % kWide] =
          hn::Add(sums[i / kWide][i % kWide], hn::Load(d, partial + i * kLanes));
    }
  }
  if (!block.is_last) {
    KG_UNROLL for (int i = 0; i < kRows * kWide; ++i) {
      hn::Store(sums[i / kWide][i % kWide], d, partial + i * kLanes);
    }
    return;
  }
  typename T::Input* outputs[kRows];
  KG_UNROLL for (int r = 0; r < kRows; ++r) outputs[r] = block.output + rows[r].output;
  KG_UNROLL for (int v = 0; v < kWide; ++v) {
    const typename T::Finisher finisher(block, v * kLanes);
    const Index count = v + 1 < kWide ? kLanes : block.columns - v * kLanes;
    KG_UNROLL for (int r = 0; r < kRows; ++r)
        finisher.store(sums[r][v], outputs[r] + v * kLanes, count);
  }
}

// Whole tiles from `row` on, then one lower tile for the rest.
template <class T, int kWide, int kRows = T::kRows>
void tiles(const BlockOf<T>& block, Index row, Lookahead ahead) {
  for (; row + kRows <= block.row_count; row += kRows) {
    tile<T, kRows, kWide>(block, row, ahead);
    ahead.next += ahead.step * block.tap_count * block.units;
  }
  if constexpr (kRows > 1) {
    if (row < block.row_count) tiles<T, kWide, kRows - 1>(block, row, ahead);
  }
}

template <class T, int kWide = kVectors>
void dense(const BlockOf<T>& block) {
  if constexpr (kWide > 1) {
    if (block.columns <= (kWide - 1) * kLanes) return dense<T, kWide - 1>(block);
  }
  const Index tile_count = (block.row_count + T::kRows - 1) / T::kRows;
  const Index step_bytes = kWide * kLanes * 4;
  const auto* next = block.weights + block.tap_count * block.units * kWide * kLanes;
  // A lone tile reads each weight once, in order, which the hardware foresees by itself.
  tiles<T, kWide>(block, 0,
                  {reinterpret_cast<const char*>(next),
                   tile_count == 1 ? 0 : (step_bytes + tile_count - 1) / tile_count});
}

template <class T, int kRows>
HWY_INLINE void depthwise_tile(const BlockOf<T>& block, const Offsets* rows, Index column,
                               Index count) {
  const typename T::D d;
  const Index pitch = (block.columns + kLanes - 1) / kLanes * kLanes;
  typename T::V sums[kRows];
  KG_UNROLL for (int r = 0; r < kRows; ++r) sums[r] = hn::Zero(d);
  for (Index tap = 0; tap < block.tap_count; ++tap) {
    const auto weights = hn::Load(d, block.weights + tap * pitch + column);
    const typename T::Input* input = block.input + block.taps[tap].input + column;
    KG_UNROLL for (int r = 0; r < kRows; ++r) {
      sums[r] = T::multiply_add_lanes(input + rows[r].input, count, weights, sums[r]);
    }
  }
  const typename T::Finisher finisher(block, column);
  KG_UNROLL for (int r = 0; r < kRows; ++r)
      finisher.store(sums[r], block.output + rows[r].output + column, count);
}

template <class T, int kRows>
HWY_INLINE void depthwise_rows(const BlockOf<T>& block, const Offsets* rows) {
  Index column = 0;
  for (; column + kLanes <= block.columns; column += kLanes)
    depthwise_tile<T, kRows>(block, rows, column, kLanes);
  if (column < block.columns) depthwise_tile<T, kRows>(block, rows, column, block.columns - column);
}

template <class T>
void depthwise(const BlockOf<T>& shared) {
  constexpr int kRows = 8;
  const BlockOf<T> block = shared;
  Index row = 0;
  for (; row + kRows <= block.row_count; row += kRows)
    depthwise_rows<T, kRows>(block, block.rows + row);
  for (; row < block.row_count; ++row) depthwise_rows<T, 1>(block, block.rows + row);
}

template <class T>
MicroKernels<typename T::Input, typename T::Sum> micro_kernels() {
  return {kLanes, kVectors * kLanes, dense<T>, depthwise<T>};
}

}  // namespace
}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kg::simd {

#define KG_KERNELS(target, HIGHWAY, Type) \
  {highway_target<HWY_##HIGHWAY>(target), N_##HIGHWAY::micro_kernels<N_##HIGHWAY::Type>}
#define KG_F32(target, HIGHWAY) KG_KERNELS(target, HIGHWAY, F32)
#define KG_INT8(target, HIGHWAY) KG_KERNELS(target, HIGHWAY, Int8)

std::vector<Build<float, float>> f32_builds() { return {KG_FLOAT_SETS(KG_F32)}; }
std::vector<Build<std::uint8_t, std::int32_t>> int8_builds() { return {KG_INT8_SETS(KG_INT8)}; }

}  // namespace kg::simd
#endif
