// Add and multiply. Highway compiles this file once per instruction set.
#include <kernelgate/ops/elementwise.h>

#include "cpu/simd/instruction_sets.h"
#include "cpu/simd/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/binary_variants.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

template <bool kMultiplies, class T>
class Combiner {
 public:
  HWY_INLINE explicit Combiner(const Quantization& q)
      : a_gain_(splat(q.input_scale / q.output_scale)),
        b_gain_(splat(q.weight_scale / q.output_scale)),
        offset_(splat(-(static_cast<float>(q.input_zero) * q.input_scale +
                        static_cast<float>(q.weight_zero) * q.weight_scale) /
                      q.output_scale)),
        requantizer_(static_cast<float>(q.lowest - q.output_zero),
                     static_cast<float>(q.highest - q.output_zero), q.output_zero) {}

  // An operand that does not step gives its first element to the whole run.
  template <bool kStepsA, bool kStepsB>
  HWY_INLINE void run(const T* a, const T* b, T* c, Index count) const {
    const V first_a = kStepsA ? splat(0) : hn::BroadcastLane<0>(load(a, 1));
    const V first_b = kStepsB ? splat(0) : hn::BroadcastLane<0>(load(b, 1));
    each_vector(count, [&](Index i, Index lanes, int) HWY_ATTR {
      const V x = kStepsA ? load(a + i, lanes) : first_a;
      const V y = kStepsB ? load(b + i, lanes) : first_b;
      if constexpr (std::is_integral_v<T>) {
        requantizer_.store(hn::MulAdd(x, a_gain_, hn::MulAdd(y, b_gain_, offset_)), splat(1), c + i,
                           lanes);
      } else {
        store(kMultiplies ? hn::Mul(x, y) : hn::Add(x, y), c + i, lanes);
      }
    });
  }

 private:
  V a_gain_, b_gain_, offset_;
  Requantizer requantizer_;
};

// The elements of the output from `first` to `end`.
template <bool kMultiplies, class T>
void binary(std::span<const Loop> loops, const T* a, const T* b, T* c, const Quantization& q,
            Index first, Index end) {
  const Combiner<kMultiplies, T> combiner(q);
  const Loop run = loops.back();
  each_step(
      loops.first(loops.size() - 1), first / run.count, divide_up(end, run.count),
      [&](Index row, Index at_a, Index at_b) HWY_ATTR {
        const Index start = std::max(first, row * run.count);
        const Index skipped = start - row * run.count;
        const Index count = std::min(end, (row + 1) * run.count) - start;
        if (run.step[0] == 0)
          return combiner.template run<false, true>(a + at_a, b + at_b + skipped, c + start, count);
        if (run.step[1] == 0)
          return combiner.template run<true, false>(a + at_a + skipped, b + at_b, c + start, count);
        combiner.template run<true, true>(a + at_a + skipped, b + at_b + skipped, c + start, count);
      });
}

struct Binary {
  template <bool kMultiplies, class T>
  static constexpr auto kKernel = binary<kMultiplies, T>;
};

}  // namespace
}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kg::simd {
namespace {

template <class Set, bool kMultiplies, class T>
void add(const Target& target) {
  register_variant(Variant<BinaryOp<kMultiplies>, T>{
      .name = precision_of<T>() + "_" + target.name,
      .target = target,
      .arithmetic = {.rounding = std::is_integral_v<T> ? Rounding::half_even : Rounding::nearest},
      .supports = broadcasts,
      .prepare = [](auto& constants, Context& context) {
        return [loops = loops_of(constants.shape), &context](auto& x) {
          in_parts(context, steps_in(loops), kGrain, [&](Index first, Index end, int) {
            Set::template kKernel<kMultiplies, T>(loops, x.a, x.b, x.c, x.q, first, end);
          });
        };
      }});
}

template <class Set>
bool add_all(const Target& target) {
  add<Set, false, float>(target);
  add<Set, true, float>(target);
  add<Set, false, std::uint8_t>(target);
  return true;
}

#define KG_ALL(target, HIGHWAY) add_all<N_##HIGHWAY::Binary>(highway_target<HWY_##HIGHWAY>(target))
[[maybe_unused]] const bool kRegistered[] = {KG_FLOAT_SETS(KG_ALL)};

}  // namespace
}  // namespace kg::simd
#endif
