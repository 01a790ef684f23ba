// Permute and concat. Highway compiles this file once per instruction set.
#include <numeric>

#include <kernelgate/ops/movement.h>

#include "cpu/simd/instruction_sets.h"
#include "cpu/simd/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/movement_variants.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

// Short runs are too many for a call each.
template <class T>
HWY_INLINE void copy_run(const T* from, T* to, Index count) {
  const hn::ScalableTag<hwy::UnsignedFromSize<sizeof(T)>> tag;
  constexpr Index kWhole = hn::MaxLanes(tag);
  if (count > 32 * kWhole) return static_cast<void>(std::memcpy(to, from, count * sizeof(T)));
  if (count < kWhole) return store_lanes(load_lanes(tag, from, count), tag, to, count);
  for (Index next = 0; next < count; next += kWhole) {
    const Index i = std::min(next, count - kWhole);
    store_lanes(load_lanes(tag, from + i, kWhole), tag, to + i, kWhole);
  }
}

// `plane` is one run that both sides hold in order, or two loops to transpose: the first is dense
// in x, and the second in y.
template <class T>
void permute(std::span<const Loop> outer, std::span<const Loop> plane, const T* x, T* y,
             Index first, Index end) {
  each_step(outer, first, end, [&](Index, Index from, Index to) HWY_ATTR {
    if (plane.size() == 1) return copy_run(x + from, y + to, plane[0].count);
    transpose(x + from, plane[1].step[0], y + to, plane[0].step[1], plane[1].count, plane[0].count);
  });
}

template <class T>
void concat(const ConcatShape& shape, const T* const* x, T* y, Index first, Index end) {
  y += first * std::accumulate(shape.widths.begin(), shape.widths.end(), Index{0});
  for (Index row = first; row < end; ++row) {
    for (std::size_t i = 0; i < shape.widths.size(); y += shape.widths[i++])
      copy_run(x[i] + row * shape.widths[i], y, shape.widths[i]);
  }
}

struct Movement {
  template <class T>
  static constexpr auto kPermute = permute<T>;
  template <class T>
  static constexpr auto kConcat = concat<T>;
};

}  // namespace
}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kg::simd {
namespace {

template <class Set, class T>
auto prepare_permute(const PermuteShape& shape, Context& context) {
  std::vector<Loop> outer = loops_of(shape);
  std::vector plane{outer.back()};
  outer.pop_back();
  if (const auto dense = std::ranges::find(outer, 1, [](const Loop& loop) { return loop.step[0]; });
      dense != outer.end()) {
    plane.insert(plane.begin(), *dense);
    outer.erase(dense);
  }
  return [outer, plane, &context](auto& x) {
    const Index planes = steps_in(outer);
    if (planes >= context.threads()) {
      return in_parts(context, planes, kGrain / steps_in(plane), [&](Index first, Index end, int) {
        Set::template kPermute<T>(outer, plane, x.x, x.y, first, end);
      });
    }
    in_parts(context, plane[0].count, kGrain * plane[0].count / steps_in(plane),
             [&](Index first, Index end, int) {
               std::vector<Loop> part = plane;
               part[0].count = end - first;
               Set::template kPermute<T>(outer, part, x.x + first * part[0].step[0],
                                         x.y + first * part[0].step[1], 0, planes);
             });
  };
}

template <class Set, class T>
void add(const Target& target, const std::string& type) {
  const std::string name = type + "_" + target.name;
  register_variant(Variant<Permute, T>{
      .name = name, .target = target, .prepare = [](auto& constants, Context& context) {
        return prepare_permute<Set, T>(constants.shape, context);
      }});
  register_variant(Variant<Concat, T>{
      .name = name, .target = target, .run = [](auto& x, Context& context) {
        in_parts(context, x.shape.outer, kGrain / x.shape.widths[0],
                 [&](Index first, Index end, int) {
                   Set::template kConcat<T>(x.shape, x.x.data(), x.y, first, end);
                 });
      }});
}

template <class Set>
bool add_all(const Target& target) {
  add<Set, float>(target, "f32");
  add<Set, Half>(target, "f16");
  add<Set, std::int8_t>(target, "int8");
  add<Set, std::uint8_t>(target, "uint8");
  return true;
}

#define KG_ALL(target, HIGHWAY) \
  add_all<N_##HIGHWAY::Movement>(highway_target<HWY_##HIGHWAY>(target))
[[maybe_unused]] const bool kRegistered[] = {KG_FLOAT_SETS(KG_ALL)};

}  // namespace
}  // namespace kg::simd
#endif
