// How each type multiplies and finishes its sums. Highway includes this once per instruction set.
#if defined(KG_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KG_PRODUCTS_INL_H
#undef KG_PRODUCTS_INL_H
#else
#define KG_PRODUCTS_INL_H
#endif

#include "cpu/simd/lanes-inl.h"
#include "cpu/simd/micro_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {

template <class Input>
using SumTag = hn::ScalableTag<SumOf<Input>>;
template <class Input>
using Sums = hn::Vec<SumTag<Input>>;

// The first `kValues` of a unit, in every lane.
template <class Input, Index kValues = kPerUnit<Input>>
HWY_INLINE Sums<Input> broadcast_unit(const Input* unit) {
  if constexpr (std::is_same_v<Input, float>) {
    return splat(*unit);
  } else if constexpr (std::is_same_v<Input, Half>) {
    const hn::Rebind<std::uint16_t, D> bits;
    return hn::PromoteTo(D(),
                         hn::BitCast(hn::Rebind<hwy::float16_t, D>(), hn::Set(bits, unit->bits)));
  } else {
    std::int32_t bits = 0;
    std::memcpy(&bits, unit, kValues * sizeof(Input));
    return hn::BitCast(SumTag<Input>(), hn::Set(DI(), bits));
  }
}

// A unit in each lane.
template <class Input>
HWY_INLINE Sums<Input> load_units(const WeightOf<Input>* units) {
  if constexpr (std::is_same_v<Input, Half>) {
    return load(units);
  } else {
    return load_lanes(SumTag<Input>(), units, kLanes);
  }
}

template <class Input>
HWY_INLINE Sums<Input> multiply_add(Sums<Input> x, Sums<Input> weights, Sums<Input> sum) {
  if constexpr (std::is_integral_v<Input>) {
    return hn::SumOfMulQuadAccumulate(DI(), hn::BitCast(hn::Repartition<std::uint8_t, D>(), x),
                                      hn::BitCast(hn::Repartition<std::int8_t, D>(), weights), sum);
  } else if constexpr (std::is_same_v<Input, BFloat16>) {
    const hn::Repartition<hwy::bfloat16_t, D> pairs;
    const auto a = hn::BitCast(pairs, x);
    const auto b = hn::BitCast(pairs, weights);
#if HWY_NATIVE_DOT_BF16
    V unused = splat(0);
    return hn::ReorderWidenMulAccumulate(D(), a, b, sum, unused);
#else
    return hn::MulAdd(hn::PromoteOddTo(D(), a), hn::PromoteOddTo(D(), b),
                      hn::MulAdd(hn::PromoteEvenTo(D(), a), hn::PromoteEvenTo(D(), b), sum));
#endif
  } else {
    return hn::MulAdd(x, weights, sum);
  }
}

template <class Input>
class Finisher {
 public:
  HWY_INLINE explicit Finisher(const Finish& finish)
      : lowest_(splat(finish.lowest)),
        highest_(splat(finish.highest)),
        requantizer_(finish.lowest, finish.highest, finish.output_zero),
        clamps_(finish.clamps) {}

  HWY_INLINE void set_channels(const SumOf<Input>* bias, const float* multiplier) {
    bias_ = load_lanes(SumTag<Input>(), bias, kLanes);
    if constexpr (std::is_integral_v<Input>) multiplier_ = load(multiplier);
  }

  HWY_INLINE void store(Sums<Input> sum, Input* output, Index count = kLanes) const {
    Sums<Input> y = hn::Add(sum, bias_);
    if constexpr (std::is_integral_v<Input>) {
      requantizer_.store(hn::ConvertTo(D(), y), multiplier_, output, count);
    } else {
      if (clamps_) y = at_most(at_least(y, lowest_), highest_);
      HWY_NAMESPACE::store(y, output, count);
    }
  }

 private:
  Sums<Input> bias_ = hn::Zero(SumTag<Input>());
  V multiplier_ = splat(1), lowest_, highest_;
  Requantizer requantizer_;
  bool clamps_;
};

}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
