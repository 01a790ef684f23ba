// Pooling. Highway compiles this file once per instruction set.
#include <kernelgate/ops/pool.h>

#include "cpu/simd/instruction_sets.h"
#include "cpu/simd/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/pool_variants.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

// The taps of one output that fall inside the input along one axis, in elements.
struct Span {
  Index start, count, step;
};

[[maybe_unused]] HWY_INLINE Span span_of(const Axis& axis, Index output, Index pitch) {
  const Index origin = output * axis.stride - axis.pad;
  Index first = 0;
  Index end = axis.kernel;
  if (origin < 0) first = divide_up(-origin, axis.dilation);
  if (origin + axis.extent() > axis.in)
    end = divide_up(std::max<Index>(axis.in - origin, 0), axis.dilation);
  return {(origin + first * axis.dilation) * pitch, std::max<Index>(end - first, 0),
          axis.dilation * pitch};
}

template <class T>
struct Maximum {
  using Tag = hn::ScalableTag<T>;
  // Max need not keep a NaN. A sum of squares does, on execution units that would otherwise idle.
  struct Vector {
    hn::Vec<Tag> highest, squares;
  };
  static constexpr Index kWidth = hn::MaxLanes(Tag());

  HWY_INLINE Maximum(const PoolShape&, const Quantization&) {}
  HWY_INLINE void set_window(Index, Index) {}
  HWY_INLINE Vector start() const {
    return {hn::Set(Tag(), std::is_integral_v<T> ? 0 : -std::numeric_limits<T>::infinity()),
            hn::Zero(Tag())};
  }
  HWY_INLINE Vector add(Vector so_far, const T* from, Index count) const {
    const auto x = load_lanes(Tag(), from, count);
    if constexpr (!std::is_integral_v<T>) so_far.squares = hn::MulAdd(x, x, so_far.squares);
    return {hn::Max(so_far.highest, x), so_far.squares};
  }
  HWY_INLINE void finish(Vector all, T* to, Index count) const {
    if constexpr (!std::is_integral_v<T>)
      all.highest = hn::IfThenElse(hn::IsNaN(all.squares), all.squares, all.highest);
    store_lanes(all.highest, Tag(), to, count);
  }
};

template <class T>
class Mean {
 public:
  using Vector = V;
  static constexpr Index kWidth = kLanes;

  HWY_INLINE Mean(const PoolShape& shape, const Quantization& q)
      : counts_padding_(shape.kind == PoolKind::avg_pad),
        zero_(q.input_zero),
        requantizer_(static_cast<float>(q.lowest - zero_), static_cast<float>(q.highest - zero_),
                     zero_) {}
  HWY_INLINE void set_window(Index inputs, Index padded_taps) {
    share_ = 1 / static_cast<float>(std::max<Index>(counts_padding_ ? padded_taps : inputs, 1));
    start_ = static_cast<float>(-inputs * zero_);
  }
  HWY_INLINE V start() const { return splat(start_); }
  HWY_INLINE V add(V sum, const T* from, Index count) const {
    return hn::Add(sum, load(from, count));
  }
  HWY_INLINE void finish(V sum, T* to, Index count) const {
    if constexpr (std::is_integral_v<T>) {
      requantizer_.store(sum, splat(share_), to, count);
    } else {
      store(hn::Mul(sum, splat(share_)), to, count);
    }
  }

 private:
  bool counts_padding_;
  int zero_;
  float share_ = 1, start_ = 0;
  Requantizer requantizer_;
};

template <int kVectors, class Reducer, class T>
HWY_INLINE void reduce(const Reducer& reducer, const std::array<Span, 3>& window, const T* x, T* y,
                       Index count) {
  typename Reducer::Vector values[kVectors];
  KG_UNROLL for (int v = 0; v < kVectors; ++v) values[v] = reducer.start();
  for (Index d = 0; d < window[0].count; ++d) {
    for (Index h = 0; h < window[1].count; ++h) {
      const T* tap = x + window[0].start + d * window[0].step + window[1].start +
                     h * window[1].step + window[2].start;
      for (Index w = 0; w < window[2].count; ++w, tap += window[2].step) {
        KG_UNROLL for (int v = 0; v < kVectors; ++v) values[v] =
            reducer.add(values[v], tap + v * Reducer::kWidth, count);
      }
    }
  }
  KG_UNROLL for (int v = 0; v < kVectors; ++v)
      reducer.finish(values[v], y + v * Reducer::kWidth, count);
}

// A line is one row of output pixels.
template <class Reducer, class T>
void pool_lines(const PoolShape& s, const T* x, T* y, const Quantization& q, Index first,
                Index end) {
  constexpr Index kWidth = Reducer::kWidth;
  Reducer reducer(s, q);
  const Index channels = s.in_channels;
  const Axis across = s.w;
  const Index taps = s.taps();
  const bool overhangs = s.overhangs();
  for (Index line = first; line < end; ++line) {
    const T* image = x + line / s.h.out / s.d.out * s.d.in * s.h.in * s.w.in * channels;
    std::array<Span, 3> window{span_of(s.d, line / s.h.out % s.d.out, s.h.in * s.w.in * channels),
                               span_of(s.h, line % s.h.out, s.w.in * channels)};
    for (Index pixel = 0; pixel < across.out; ++pixel) {
      window[2] = span_of(across, pixel, channels);
      reducer.set_window(
          window[0].count * window[1].count * window[2].count,
          overhangs ? s.padded_taps({line / s.h.out % s.d.out, line % s.h.out, pixel}) : taps);
      T* out = y + (line * across.out + pixel) * channels;
      Index c = 0;
      for (; c + 8 * kWidth <= channels; c += 8 * kWidth)
        reduce<8>(reducer, window, image + c, out + c, kWidth);
      for (; c + 4 * kWidth <= channels; c += 4 * kWidth)
        reduce<4>(reducer, window, image + c, out + c, kWidth);
      for (; c + kWidth <= channels; c += kWidth)
        reduce<1>(reducer, window, image + c, out + c, kWidth);
      if (c < channels) reduce<1>(reducer, window, image + c, out + c, channels - c);
    }
  }
}

struct Pooling {
  template <class T>
  static constexpr std::array kKernels{pool_lines<Maximum<T>, T>, pool_lines<Mean<T>, T>};
};

}  // namespace
}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kg::simd {
namespace {

template <class Set, class T>
bool add(const Target& target) {
  return register_variant(Variant<Pool, T>{
      .name = precision_of<T>() + "_" + target.name,
      .target = target,
      .supports = volumes | averages | uneven_padding | ceil_mode,
      .rejects =
          [](auto& s) {
            return std::is_integral_v<T> && s.kind != PoolKind::max && s.taps() > 65536
                       ? "its sums are exact up to 65,536 taps"
                       : nullptr;
          },
      .run =
          [](auto& x, Context& context) {
            const PoolShape& s = x.shape;
            in_parts(context, s.batch * s.d.out * s.h.out,
                     kGrain / (s.w.out * s.in_channels * s.taps()),
                     [&](Index first, Index end, int) {
                       Set::template kKernels<T>[s.kind == PoolKind::max ? 0 : 1](s, x.x, x.y, x.q,
                                                                                  first, end);
                     });
          }});
}

#define KG_ALL(target, HIGHWAY)                                            \
  add<N_##HIGHWAY::Pooling, float>(highway_target<HWY_##HIGHWAY>(target)), \
      add<N_##HIGHWAY::Pooling, std::uint8_t>(highway_target<HWY_##HIGHWAY>(target))
[[maybe_unused]] const bool kRegistered[] = {KG_FLOAT_SETS(KG_ALL)};

}  // namespace
}  // namespace kg::simd
#endif
