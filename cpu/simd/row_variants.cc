// Softmax, layer norm and RMS norm in fp32. Highway compiles this file once per instruction set.
#include <cmath>
#include <limits>

#include "cpu/simd/instruction_sets.h"
#include "kernels/ops/row_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/row_variants.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::ScalableTag<float>;
using V = hn::Vec<D>;
constexpr Index kLanes = hn::MaxLanes(D());
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// `count` is a constant in all but the last vector of a row, so these tests compile away.
HWY_INLINE V load(const float* from, Index count, float padding = 0) {
  return count == kLanes ? hn::LoadU(D(), from)
                         : hn::LoadNOr(hn::Set(D(), padding), D(), from, count);
}
HWY_INLINE void store(V values, float* to, Index count) {
  count == kLanes ? hn::StoreU(values, D(), to) : hn::StoreN(values, D(), to, count);
}

// Calls step(first, count, chain) over a row, with chain cycling through four independent sums.
template <class Step>
HWY_INLINE void each_vector(Index columns, Step step) {
  Index i = 0;
  for (; i + 4 * kLanes <= columns; i += 4 * kLanes) {
#pragma GCC unroll 4
    for (int chain = 0; chain < 4; ++chain) step(i + chain * kLanes, kLanes, chain);
  }
  for (; i + kLanes <= columns; i += kLanes) step(i, kLanes, 0);
  if (i < columns) step(i, columns - i, 1);
}

template <class Term>
HWY_INLINE float sum_of(Index columns, Term term) {
  V sums[4] = {hn::Zero(D()), hn::Zero(D()), hn::Zero(D()), hn::Zero(D())};
  each_vector(columns, [&](Index i, Index count, int chain)
                           HWY_ATTR { sums[chain] = hn::Add(sums[chain], term(i, count)); });
  return hn::ReduceSum(D(), hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
}

// Unused in the baseline target, which Highway always compiles too.
[[maybe_unused]] void softmax(const RowShape& shape, const float* x, const float*, const float*,
                              float* y) {
  V highest[2] = {hn::Set(D(), -kInfinity), hn::Set(D(), -kInfinity)};
  each_vector(shape.columns, [&](Index i, Index count, int chain) HWY_ATTR {
    highest[chain % 2] = hn::Max(highest[chain % 2], load(x + i, count, -kInfinity));
  });
  const V shift = hn::MaxOfLanes(D(), hn::Max(highest[0], highest[1]));
  const float sum = sum_of(shape.columns, [&](Index i, Index count) HWY_ATTR {
    const V power = hn::Sub(load(x + i, count, -kInfinity), shift);
    // Exp is exactly 0 far enough down, but does not keep a NaN by itself.
    const V term =
        hn::IfThenElse(hn::IsNaN(power), power, hn::Exp(D(), hn::Max(power, hn::Set(D(), -110))));
    store(term, y + i, count);
    return term;
  });
  const V scale = hn::Set(D(), 1 / sum);
  each_vector(shape.columns, [&](Index i, Index count, int) HWY_ATTR {
    store(hn::Mul(load(y + i, count), scale), y + i, count);
  });
}

// Two passes, since the mean of squares less the squared mean cancels.
template <bool kCentres>
void norm(const RowShape& shape, const float* x, const float* gamma, const float* beta, float* y) {
  const auto columns = static_cast<float>(shape.columns);
  float mean = 0;
  if (kCentres)
    mean =
        sum_of(shape.columns, [&](Index i, Index count) HWY_ATTR { return load(x + i, count); }) /
        columns;
  const auto centred = [&](Index i, Index count) HWY_ATTR {
    return hn::Sub(load(x + i, count, mean), hn::Set(D(), mean));
  };
  const float squares = sum_of(shape.columns, [&](Index i, Index count) HWY_ATTR {
    const V value = centred(i, count);
    return hn::Mul(value, value);
  });
  const V scale = hn::Set(D(), 1 / std::sqrt(squares / columns + shape.epsilon));
  each_vector(shape.columns, [&](Index i, Index count, int) HWY_ATTR {
    const V unit = hn::Mul(centred(i, count), scale);
    const V gain = load(gamma + i, count);
    store(kCentres ? hn::MulAdd(unit, gain, load(beta + i, count)) : hn::Mul(unit, gain), y + i,
          count);
  });
}

}  // namespace
}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kg::simd {
namespace {

using RowKernel = void (*)(const RowShape&, const float*, const float*, const float*, float*);

template <class OpType>
Variant<OpType, float> variant(const Target& target, RowKernel kernel) {
  return {.name = std::string("f32_") + target.name,
          .target = target,
          .run = [kernel](auto& x, Context& context) {
            const Index parts = std::min<Index>(context.threads(), x.shape.rows);
            context.parallel_for(parts, [&](Index part, int) {
              for (Index row = x.shape.rows * part / parts; row < x.shape.rows * (part + 1) / parts;
                   ++row) {
                kernel(x.shape, x.x + row * x.shape.columns, x.gamma, x.beta,
                       x.y + row * x.shape.columns);
              }
            });
          }};
}

#define KG_ROW_VARIANTS(target, HIGHWAY)                                                  \
  variant<Softmax>(highway_target<HWY_##HIGHWAY>(target), N_##HIGHWAY::softmax),          \
      variant<LayerNorm>(highway_target<HWY_##HIGHWAY>(target), N_##HIGHWAY::norm<true>), \
      variant<RmsNorm>(highway_target<HWY_##HIGHWAY>(target), N_##HIGHWAY::norm<false>)

const Registration kRegistrations[] = {KG_FLOAT_SETS(KG_ROW_VARIANTS)};

}  // namespace
}  // namespace kg::simd
#endif
