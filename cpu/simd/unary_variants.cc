// Activations and conversions. Highway compiles this file once per instruction set.
#include <kernelgate/ops/elementwise.h>

#include "cpu/simd/gelu_table.h"
#include "cpu/simd/instruction_sets.h"
#include "cpu/simd/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/unary_variants.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

[[maybe_unused]] HWY_INLINE V sigmoid(V x) {
  const V small = exp_of_negative(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, splat(0)), small, splat(1)), hn::Add(small, splat(1)));
}

// Near zero the quotient cancels, and the series takes over.
[[maybe_unused]] HWY_INLINE V tanh(V x) {
  const V size = hn::Abs(x);
  const V small = exp_of_negative(hn::Mul(size, splat(-2)));
  const V square = hn::Mul(x, x);
  V sum = splat(-1382.0F / 155925);
  KG_UNROLL for (const float term : {62.0F / 2835, -17.0F / 315, 2.0F / 15, -1.0F / 3}) sum =
      hn::MulAdd(sum, square, splat(term));
  return hn::IfThenElse(
      hn::Lt(size, splat(0.33F)), hn::MulAdd(hn::Mul(sum, square), x, x),
      hn::CopySignToAbs(hn::Div(hn::Sub(splat(1), small), hn::Add(splat(1), small)), x));
}

HWY_INLINE V look_up(const std::array<float, GeluTable::kPieces>& row, VI piece) {
  if constexpr (kLanes == GeluTable::kPieces) {
    return hn::TableLookupLanes(load(row.data()), hn::IndicesFromVec(D(), piece));
  } else if constexpr (2 * kLanes == GeluTable::kPieces) {
    return hn::TwoTablesLookupLanes(D(), load(row.data()), load(row.data() + kLanes),
                                    hn::IndicesFromVec(D(), piece));
  } else {
    return hn::GatherIndex(D(), row.data(), piece);
  }
}

// max(x, 0) - |x| tail(|x|)
[[maybe_unused]] HWY_INLINE V gelu(V x, const GeluTable& table) {
  const V size = hn::Min(hn::Abs(x), splat((GeluTable::kPieces - 1) * GeluTable::kWidth));
  const V shifted = hn::MulAdd(size, splat(1 / GeluTable::kWidth), splat(kRounder));
  const VI piece = hn::And(hn::BitCast(DI(), shifted), hn::Set(DI(), GeluTable::kPieces - 1));
  const V offset = hn::NegMulAdd(hn::Sub(shifted, splat(kRounder)), splat(GeluTable::kWidth), size);
  V tail = look_up(table.terms.back(), piece);
  KG_UNROLL for (int i = GeluTable::kTerms - 2; i >= 0; --i) tail =
      hn::MulAdd(tail, offset, look_up(table.terms[i], piece));
  return hn::NegMulAdd(size, tail, hn::IfThenZeroElse(hn::Lt(x, splat(0)), x));
}

template <UnaryKind kKind, class X, class Y>
void unary(const X* x, Y* y, Index count, const Quantization& q) {
  using enum UnaryKind;
  // A copy, which no store can change.
  GeluTable table;
  if constexpr (kKind == gelu || kKind == gelu_tanh) table = gelu_table(kKind == gelu_tanh);
  const V zero = splat(static_cast<float>(q.input_zero));
  const V gain = splat(q.input_scale / q.output_scale);
  const Requantizer requantizer(static_cast<float>(q.lowest - q.output_zero),
                                static_cast<float>(q.highest - q.output_zero), q.output_zero);
  each_vector(count, [&](Index i, Index lanes, int) HWY_ATTR {
    V value = load(x + i, lanes);
    if constexpr (kKind == relu) value = hn::IfThenZeroElse(hn::Lt(value, splat(0)), value);
    if constexpr (kKind == sigmoid) value = HWY_NAMESPACE::sigmoid(value);
    if constexpr (kKind == tanh) value = HWY_NAMESPACE::tanh(value);
    if constexpr (kKind == silu) value = hn::Mul(value, HWY_NAMESPACE::sigmoid(value));
    if constexpr (kKind == gelu || kKind == gelu_tanh) value = HWY_NAMESPACE::gelu(value, table);
    if constexpr (std::is_integral_v<X>) value = hn::Sub(value, zero);
    if constexpr (kKind == dequantize) value = hn::Mul(value, gain);
    if constexpr (std::is_integral_v<Y>) {
      requantizer.store(value, gain, y + i, lanes);
    } else {
      store(value, y + i, lanes);
    }
  });
}

struct Unary {
  template <UnaryKind kKind, class X, class Y>
  static constexpr auto kKernel = unary<kKind, X, Y>;
};

}  // namespace
}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kg::simd {
namespace {

template <class Set, UnaryKind kKind, class X, class Y = X>
void add(const Target& target, const std::string& types) {
  register_variant(Variant<UnaryOp<kKind>, X, X, Y>{
      .name = types + "_" + target.name,
      .target = target,
      .arithmetic = {.rounding = std::is_integral_v<Y> ? Rounding::half_even : Rounding::nearest},
      .run = [](auto& x, Context& context) {
        in_parts(context, x.shape.count, kGrain, [&](Index first, Index end, int) {
          Set::template kKernel<kKind, X, Y>(x.x + first, x.y + first, end - first, x.q);
        });
      }});
}

template <class Set, class T>
void add_activations(const Target& target) {
  [&]<std::size_t... kKinds>(std::index_sequence<kKinds...>) {
    (add<Set, static_cast<UnaryKind>(kKinds), T>(target, precision_of<T>()), ...);
  }(std::make_index_sequence<static_cast<std::size_t>(UnaryKind::quantize)>());
}

template <class Set>
bool add_all(const Target& target) {
  add_activations<Set, float>(target);
  add<Set, UnaryKind::quantize, float, std::uint8_t>(target, "int8");
  add<Set, UnaryKind::dequantize, std::uint8_t, float>(target, "int8");
  add<Set, UnaryKind::requantize, std::uint8_t>(target, "int8");
  add<Set, UnaryKind::requantize, std::int32_t, std::uint8_t>(target, "int8_from_s32");
  return true;
}

template <class Set>
bool add_narrow(const Target& target) {
  add_activations<Set, Half>(target);
  add_activations<Set, BFloat16>(target);
  return true;
}

#define KG_ALL(target, HIGHWAY) add_all<N_##HIGHWAY::Unary>(highway_target<HWY_##HIGHWAY>(target))
#define KG_NARROW(target, HIGHWAY) \
  add_narrow<N_##HIGHWAY::Unary>(highway_target<HWY_##HIGHWAY>(target))
[[maybe_unused]] const bool kRegistered[] = {KG_FLOAT_SETS(KG_ALL), KG_WIDE_SETS(KG_NARROW)};

}  // namespace
}  // namespace kg::simd
#endif
