// Softmax, layer norm and RMS norm in fp32. Highway compiles this file once per instruction set.
#include <cmath>
#include <limits>

#include <kernelgate/ops/row_ops.h>

#include "cpu/simd/instruction_sets.h"
#include "cpu/simd/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/row_variants.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr Index kMostRowsAtOnce = 8;

// Each pass ends in a reduction, which the same pass on the next rows overlaps. They stay in L1.
HWY_INLINE Index rows_at_once(Index columns) {
  return std::clamp<Index>(2048 / columns, 1, kMostRowsAtOnce);
}

// The pass that computes most fetches what the passes that mostly move data will need.
HWY_INLINE void fetch(const float* input, float* output) {
  __builtin_prefetch(input, 0, 2);
  __builtin_prefetch(output, 1);
}
constexpr Index kNear = 256;

HWY_INLINE V load_or(const float* from, Index count, float padding) {
  return count == kLanes ? load(from) : hn::LoadNOr(splat(padding), D(), from, count);
}

template <class Term>
HWY_INLINE float sum_of(Index columns, Term term) {
  V sums[4] = {splat(0), splat(0), splat(0), splat(0)};
  each_vector(columns, [&](Index i, Index count, int chain)
                           HWY_ATTR { sums[chain] = hn::Add(sums[chain], term(i, count)); });
  return hn::ReduceSum(D(), hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
}

HWY_INLINE float maximum_of(const float* x, Index columns) {
  V highest[4] = {splat(-kInfinity), splat(-kInfinity), splat(-kInfinity), splat(-kInfinity)};
  each_vector(columns, [&](Index i, Index count, int chain) HWY_ATTR {
    highest[chain] = hn::Max(highest[chain], load_or(x + i, count, -kInfinity));
  });
  return hn::ReduceMax(D(),
                       hn::Max(hn::Max(highest[0], highest[1]), hn::Max(highest[2], highest[3])));
}

// Unused in the baseline target, which Highway always compiles too.
[[maybe_unused]] void softmax(const RowShape& shape, const float* x, const float*, const float*,
                              float* y) {
  const Index columns = shape.columns;
  for (Index left = shape.rows, rows = 0; left > 0;
       left -= rows, x += rows * columns, y += rows * columns) {
    rows = std::min(left, rows_at_once(columns));
    float figures[kMostRowsAtOnce];
    for (Index r = 0; r < rows; ++r) figures[r] = maximum_of(x + r * columns, columns);
    for (Index r = 0; r < rows; ++r) {
      const V shift = splat(figures[r]);
      const Index ahead = rows * columns;
      figures[r] = 1 / sum_of(columns, [from = x + r * columns, to = y + r * columns, shift, ahead](
                                           Index i, Index count) HWY_ATTR {
                     fetch(from + i + ahead, to + i + kNear);
                     const V term =
                         exp_of_negative(hn::Sub(load_or(from + i, count, -kInfinity), shift));
                     store(term, to + i, count);
                     return term;
                   });
    }
    for (Index r = 0; r < rows; ++r) {
      each_vector(columns,
                  [row = y + r * columns, scale = splat(figures[r])](Index i, Index count, int)
                      HWY_ATTR { store(hn::Mul(load(row + i, count), scale), row + i, count); });
    }
  }
}

// Two passes, since the mean of squares less the squared mean cancels.
template <bool kCentres>
void norm(const RowShape& shape, const float* x, const float* gamma, const float* beta, float* y) {
  const Index columns = shape.columns;
  const auto size = static_cast<float>(columns);
  for (Index left = shape.rows, rows = 0; left > 0;
       left -= rows, x += rows * columns, y += rows * columns) {
    rows = std::min(left, rows_at_once(columns));
    float means[kMostRowsAtOnce] = {};
    float scales[kMostRowsAtOnce];
    for (Index r = 0; kCentres && r < rows; ++r) {
      means[r] = sum_of(columns, [row = x + r * columns](Index i, Index count)
                                     HWY_ATTR { return load(row + i, count); }) /
                 size;
    }
    const auto centred = [&](Index r) HWY_ATTR {
      return [row = x + r * columns, mean = means[r]](Index i, Index count) HWY_ATTR {
        return kCentres ? hn::Sub(load_or(row + i, count, mean), splat(mean))
                        : load(row + i, count);
      };
    };
    for (Index r = 0; r < rows; ++r) {
      const float squares = sum_of(columns, [value = centred(r), next = x + (rows + r) * columns,
                                             to = y + r * columns](Index i, Index count) HWY_ATTR {
        fetch(next + i, to + i);
        return hn::Mul(value(i, count), value(i, count));
      });
      scales[r] = 1 / std::sqrt(squares / size + shape.epsilon);
    }
    for (Index r = 0; r < rows; ++r) {
      each_vector(columns, [=, value = centred(r), to = y + r * columns, scale = splat(scales[r])](
                               Index i, Index count, int) HWY_ATTR {
        const V unit = hn::Mul(value(i, count), scale);
        const V gain = load(gamma + i, count);
        store(kCentres ? hn::MulAdd(unit, gain, load(beta + i, count)) : hn::Mul(unit, gain),
              to + i, count);
      });
    }
  }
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
            const Index columns = x.shape.columns;
            in_parts(context, x.shape.rows, kGrain / columns, [&](Index first, Index end, int) {
              kernel({end - first, columns, x.shape.epsilon}, x.x + first * columns, x.gamma,
                     x.beta, x.y + first * columns);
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
