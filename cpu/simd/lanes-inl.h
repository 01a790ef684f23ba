// Vectors of real numbers, whatever type stores them. Highway includes this once per instruction
// set.
#if defined(KG_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KG_LANES_INL_H
#undef KG_LANES_INL_H
#else
#define KG_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>

#include <kernelgate/format.h>

// Keeps an array of vectors in registers.
#define KG_UNROLL _Pragma("GCC unroll 36")

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::ScalableTag<float>;
using V = hn::Vec<D>;
using DI = hn::RebindToSigned<D>;
using VI = hn::Vec<DI>;
inline constexpr Index kLanes = hn::MaxLanes(D());
// Added to a float of magnitude below 2^22, it rounds to even and leaves the integer in the low
// bits.
inline constexpr float kRounder = 0x1.8p23F;

template <class T>
using LaneOf =
    std::conditional_t<std::is_same_v<T, Half>, hwy::float16_t,
                       std::conditional_t<std::is_same_v<T, BFloat16>, hwy::bfloat16_t, T>>;

HWY_INLINE V splat(float value) { return hn::Set(D(), value); }

// `count` is a constant wherever a vector is whole, so its test compiles away. Other lanes are
// zero.
template <class Tag, class T>
HWY_INLINE hn::Vec<Tag> load_lanes(Tag tag, const T* from, Index count) {
  const hn::RebindToUnsigned<Tag> bits;
  const auto* start = reinterpret_cast<const hn::TFromD<decltype(bits)>*>(from);
  return count == Index{HWY_MAX_LANES_D(Tag)}
             ? hn::LoadU(tag, reinterpret_cast<const hn::TFromD<Tag>*>(from))
             : hn::BitCast(tag, hn::LoadN(bits, start, count));
}

template <class Tag, class T>
HWY_INLINE void store_lanes(hn::Vec<Tag> values, Tag tag, T* to, Index count) {
  const hn::RebindToUnsigned<Tag> bits;
  count == Index{HWY_MAX_LANES_D(Tag)}
      ? hn::StoreU(values, tag, reinterpret_cast<hn::TFromD<Tag>*>(to))
      : hn::StoreN(hn::BitCast(bits, values), bits,
                   reinterpret_cast<hn::TFromD<decltype(bits)>*>(to), count);
}

// Integers as they are stored, with no scale.
template <class T>
HWY_INLINE V load(const T* from, Index count = kLanes) {
  const auto stored = load_lanes(hn::Rebind<LaneOf<T>, D>(), from, count);
  if constexpr (std::is_same_v<T, float>) {
    return stored;
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return hn::ConvertTo(D(), stored);
  } else if constexpr (std::is_integral_v<T>) {
    return hn::ConvertTo(D(), hn::PromoteTo(DI(), stored));
  } else {
    return hn::PromoteTo(D(), stored);
  }
}

template <class T>
HWY_INLINE void store(V values, T* to, Index count = kLanes) {
  const hn::Rebind<LaneOf<T>, D> tag;
  if constexpr (std::is_same_v<T, float>) {
    store_lanes(values, tag, to, count);
  } else {
    store_lanes(hn::DemoteTo(tag, values), tag, to, count);
  }
}

// Rounds value * gain to even, clamps it to a range around the zero point, and adds the zero point.
class Requantizer {
 public:
  HWY_INLINE Requantizer(float lowest, float highest, int zero)
      : lowest_(splat(lowest + kRounder)),
        highest_(splat(highest + kRounder)),
        zero_(hn::Set(DI(), zero - std::bit_cast<int>(kRounder))) {}

  HWY_INLINE VI stored(V value, V gain) const {
    return hn::Add(
        hn::BitCast(DI(), hn::Clamp(hn::MulAdd(value, gain, splat(kRounder)), lowest_, highest_)),
        zero_);
  }

  template <class T>
  HWY_INLINE void store(V value, V gain, T* to, Index count = kLanes) const {
    const hn::Rebind<std::uint8_t, D> bytes;
    store_lanes(hn::TruncateTo(bytes, hn::BitCast(hn::RebindToUnsigned<D>(), stored(value, gain))),
                bytes, to, count);
  }

 private:
  V lowest_, highest_;
  VI zero_;
};

// By comparison, since Min and Max need not keep a NaN.
HWY_INLINE V at_least(V x, V lowest) { return hn::IfThenElse(hn::Lt(x, lowest), lowest, x); }
HWY_INLINE V at_most(V x, V highest) { return hn::IfThenElse(hn::Gt(x, highest), highest, x); }

// For x <= 0, to within an ulp. It is exactly 0 far enough down, and keeps NaN.
HWY_INLINE V exp_of_negative(V power) {
  // x86's maximum gives its second operand if either is NaN.
  const V x = HWY_ARCH_X86 ? hn::Max(splat(-110), power) : at_least(power, splat(-110));
  const V shifted = hn::MulAdd(x, splat(0x1.715476p0F), splat(kRounder));
  const V twos = hn::Sub(shifted, splat(kRounder));
  // ln 2 in two parts, the first of which multiplies exactly.
  const V r =
      hn::NegMulAdd(twos, splat(0x1.7f7d1cp-20F), hn::NegMulAdd(twos, splat(0x1.62e4p-1F), x));
  // Fitted over |r| <= ln 2 / 2, with a relative error of 4e-9.
  V sum = splat(0x1.687a02p-10F);
  KG_UNROLL for (const float term :
                 {0x1.123c4ap-7F, 0x1.555b6p-5F, 0x1.55548ep-3F, 0x1.fffff8p-2F, 1.0F, 1.0F}) {
    sum = hn::MulAdd(sum, r, splat(term));
  }
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return hn::MulByFloorPow2(sum, twos);
#else
  // In two steps, since the power of two can be subnormal.
  const VI exponent =
      hn::ShiftLeft<23>(hn::Add(hn::BitCast(DI(), shifted), hn::Set(DI(), 127 + 64)));
  return hn::Mul(hn::Mul(sum, hn::BitCast(D(), exponent)), splat(0x1p-64F));
#endif
}

// Calls step(first, count, chain) over a row, with chain cycling through four independent sums.
template <class Step>
HWY_INLINE void each_vector(Index columns, Step step) {
  Index i = 0;
  for (; i + 4 * kLanes <= columns; i += 4 * kLanes) {
    KG_UNROLL for (int chain = 0; chain < 4; ++chain) step(i + chain * kLanes, kLanes, chain);
  }
  for (; i + kLanes <= columns; i += kLanes) step(i, kLanes, 0);
  if (i < columns) step(i, columns - i, 1);
}

}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
