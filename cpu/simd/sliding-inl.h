// The micro-kernel for depthwise and narrow grouped convolutions, with a channel in each lane. It
// loads each input pixel once for all the taps of a segment. Highway includes this once per
// instruction set.
#if defined(KG_SLIDING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KG_SLIDING_INL_H
#undef KG_SLIDING_INL_H
#else
#define KG_SLIDING_INL_H
#endif

#include "cpu/simd/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {

// What each lane holds of the pixel: its channel or, in a group, the unit that `choice` picks.
template <class Input, bool kGrouped>
HWY_INLINE Sums<Input> lanes_of(const Input* pixel, VI choice) {
  if constexpr (std::is_integral_v<Input>) {
    return hn::TableLookupLanes(
        hn::ResizeBitCast(DI(), load_lanes(hn::Rebind<Input, D>(), pixel, kLanes)),
        hn::IndicesFromVec(DI(), choice));
  } else if constexpr (kGrouped) {
    return hn::TableLookupLanes(load(pixel), hn::IndicesFromVec(D(), choice));
  } else {
    return load(pixel);
  }
}

template <class Input>
HWY_INLINE void find_pixels(const Strip<Input>& strip, Index window) {
  const auto [image, padding, sources, pointers] =
      std::tuple(strip.image, strip.padding, strip.sources, strip.pointers);
  for (Index i = 0, count = strip.segments * window; i < count; ++i) {
    pointers[i] = sources[i] == kPadding ? padding : image + sources[i];
  }
}

// Returns the weights that follow the segment's.
template <class Input, int kTaps, int kStride, bool kGrouped, int kPixels>
HWY_INLINE const SumOf<Input>* add_segment(const Input* const* pixels, Index channel, VI choice,
                                           const SumOf<Input>* weights,
                                           Sums<Input> (&sums)[kPixels]) {
  // Floats are multiplied as fp32, whatever stores them.
  using WorkerPool = std::conditional_t<std::is_integral_v<Input>, Input, float>;
  Sums<Input> w[kTaps];
  KG_UNROLL for (int tap = 0; tap < kTaps; ++tap) w[tap] =
      hn::Load(SumTag<Input>(), weights + tap * kLanes);
  KG_UNROLL for (int i = 0; i < (kPixels - 1) * kStride + kTaps; ++i) {
    const Sums<Input> x = lanes_of<Input, kGrouped>(pixels[i] + channel, choice);
    KG_UNROLL for (int tap = 0; tap < kTaps; ++tap) {
      const int start = i - tap;
      if (start >= 0 && start % kStride == 0 && start / kStride < kPixels) {
        sums[start / kStride] = multiply_add<WorkerPool>(x, w[tap], sums[start / kStride]);
      }
    }
  }
  return weights + kTaps * kLanes;
}

template <class Input, int kTaps, int kStride, bool kGrouped, int kPixels>
void slide(const Strip<Input>& __restrict strip) {
  constexpr Index kWindow = (kPixels - 1) * kStride + kTaps;
  Finisher<Input> finisher(strip.finish);
  find_pixels(strip, kWindow);
  constexpr int kUnitShift = std::is_integral_v<Input> ? 2 : 0;
  const int units = kGrouped ? static_cast<int>(strip.group) >> kUnitShift : 1;
  const VI first_units = hn::ShiftRight<kUnitShift>(
      hn::And(hn::Iota(DI(), 0), hn::Set(DI(), -static_cast<int>(strip.group))));
  const SumOf<Input>* weights = strip.packed;
  for (Index next = 0; next < strip.channels; next += kLanes) {
    const Index channel = std::min(next, strip.channels - kLanes);
    const SumOf<Input>* bias = std::exchange(weights, weights + 2 * kLanes);
    Sums<Input> sums[kPixels];
    KG_UNROLL for (int r = 0; r < kPixels; ++r) sums[r] = hn::Zero(SumTag<Input>());
    for (Index segment = 0; segment < strip.segments; ++segment) {
      for (int unit = 0; unit < units; ++unit) {
        weights = add_segment<Input, kTaps, kStride, kGrouped, kPixels>(
            strip.pointers + segment * kWindow, channel, hn::Add(first_units, hn::Set(DI(), unit)),
            weights, sums);
      }
    }
    finisher.set_channels(bias, reinterpret_cast<const float*>(bias + kLanes));
    KG_UNROLL for (int r = 0; r < kPixels; ++r) {
      if (r >= strip.pixels) break;
      Input* const output = strip.output + r * strip.output_step + channel;
      finisher.store(sums[r], output);
    }
  }
}

// Depthwise int8 interleaves the pixels of four segments, so that a lane has four values of one
// channel. It takes two vectors of channels at once.
template <int kTaps, int kStride, int kPixels>
HWY_INLINE void add_quads(const std::uint8_t* const* pixels, Index channel,
                          const std::int32_t* weights, VI (&sums)[kPixels][2]) {
  constexpr int kWindow = (kPixels - 1) * kStride + kTaps;
  const hn::Repartition<std::uint8_t, D> bytes;
  const hn::Repartition<std::uint16_t, D> pairs;
  const auto pair_at = [&](int i) HWY_ATTR {
    const hn::Half<decltype(bytes)> half;
    return hn::BitCast(
        pairs,
        hn::InterleaveWholeLower(
            bytes, hn::ResizeBitCast(bytes, load_lanes(half, pixels[i] + channel, 2 * kLanes)),
            hn::ResizeBitCast(bytes, load_lanes(half, pixels[i + kWindow] + channel, 2 * kLanes))));
  };
  KG_UNROLL for (int i = 0; i < kWindow; ++i) {
    const auto first = pair_at(i);
    const auto second = pair_at(i + 2 * kWindow);
    const VI quads[2] = {hn::BitCast(DI(), hn::InterleaveLower(pairs, first, second)),
                         hn::BitCast(DI(), hn::InterleaveUpper(pairs, first, second))};
    KG_UNROLL for (int step = 0; step < 2 * kTaps; ++step) {
      const int start = i - step / 2;
      if (start >= 0 && start % kStride == 0 && start / kStride < kPixels) {
        VI& sum = sums[start / kStride][step % 2];
        sum = multiply_add<std::uint8_t>(quads[step % 2], hn::Load(DI(), weights + step * kLanes),
                                         sum);
      }
    }
  }
}

template <int kTaps, int kStride, int kPixels>
HWY_INLINE void quad_channels(const Strip<std::uint8_t>& strip, const Requantizer& requantizer,
                              const std::int32_t* packed, Index channel) {
  constexpr Index kWindow = (kPixels - 1) * kStride + kTaps;
  VI sums[kPixels][2];
  KG_UNROLL for (int i = 0; i < 2 * kPixels; ++i) sums[i / 2][i % 2] =
      hn::Load(DI(), packed + i % 2 * kLanes);
  for (Index quad = 0; 4 * quad < strip.segments; ++quad) {
    add_quads<kTaps, kStride>(strip.pointers + 4 * quad * kWindow, channel,
                              packed + (2 + quad * kTaps) * 2 * kLanes, sums);
  }
  const auto* multiplier = reinterpret_cast<const float*>(packed + 2 * kLanes);
  const V gains[2] = {load(multiplier), load(multiplier + kLanes)};
  KG_UNROLL for (int r = 0; r < kPixels; ++r) {
    if (r >= strip.pixels) break;
    // Packing works within 16-byte blocks too, and so undoes the interleaving.
    const hn::Repartition<std::uint16_t, D> pairs;
    const hn::Rebind<std::uint8_t, decltype(pairs)> bytes;
    const auto y =
        hn::ReorderDemote2To(pairs, requantizer.stored(hn::ConvertTo(D(), sums[r][0]), gains[0]),
                             requantizer.stored(hn::ConvertTo(D(), sums[r][1]), gains[1]));
    store_lanes(hn::TruncateTo(bytes, y), bytes, strip.output + r * strip.output_step + channel,
                2 * kLanes);
  }
}

template <int kTaps, int kStride, int kPixels>
void slide_quads(const Strip<std::uint8_t>& __restrict strip) {
  find_pixels(strip, (kPixels - 1) * kStride + kTaps);
  const Requantizer requantizer(strip.finish.lowest, strip.finish.highest,
                                strip.finish.output_zero);
  const std::int32_t* packed = strip.packed;
  for (Index next = 0; next < strip.channels;
       next += 2 * kLanes, packed += (2 + strip.segments / 4 * kTaps) * 2 * kLanes) {
    quad_channels<kTaps, kStride, kPixels>(strip, requantizer, packed,
                                           std::min(next, strip.channels - 2 * kLanes));
  }
}

template <class Input, int kTaps, int kStride, bool kGrouped, int kPixels>
SlidingKernel<Input> strips_of() {
  if constexpr (std::is_integral_v<Input> && !kGrouped) {
    return {slide_quads<kTaps, kStride, kPixels>, kPixels, true};
  } else {
    return {slide<Input, kTaps, kStride, kGrouped, kPixels>, kPixels};
  }
}

template <class Input, int kTaps, int kStride, bool kGrouped>
SlidingKernel<Input> sliding_on(Index width, Index channels) {
  constexpr bool kHasOneVector = kGrouped || !std::is_integral_v<Input>;
  if constexpr (kLanes < 16) {
    return strips_of<Input, kTaps, kStride, kGrouped, kHasOneVector ? 7 : 4>();
  } else {
    // A longer strip loads its weights half as often, which a long segment needs. But pixels
    // that lie far apart fall in few sets of L1.
    if constexpr (kHasOneVector && !kGrouped && kTaps > 1) {
      if ((kTaps > 3 || channels * kStride < 256) && (width + 13) / 14 * 12 <= (width + 6) / 7 * 7)
        return strips_of<Input, kTaps, kStride, kGrouped, 14>();
    }
    // Images are most often a multiple of 7 or of 8 wide.
    return width % 7 == 0 && width % 8 != 0 ? strips_of<Input, kTaps, kStride, kGrouped, 7>()
                                            : strips_of<Input, kTaps, kStride, kGrouped, 8>();
  }
}

template <class Input>
SlidingKernel<Input> sliding(Index taps, Index stride, bool grouped, Index width, Index channels) {
  const auto is = [&](Index some_taps, Index some_stride) {
    return taps == some_taps && stride == some_stride;
  };
  if (is(1, 1))
    return (grouped ? sliding_on<Input, 1, 1, true> : sliding_on<Input, 1, 1, false>)(width,
                                                                                      channels);
  if (is(3, 1))
    return (grouped ? sliding_on<Input, 3, 1, true> : sliding_on<Input, 3, 1, false>)(width,
                                                                                      channels);
  if (is(3, 2))
    return (grouped ? sliding_on<Input, 3, 2, true> : sliding_on<Input, 3, 2, false>)(width,
                                                                                      channels);
  if (grouped) return {};
  // As single taps, 2 x 2 is one quad.
  if constexpr (!std::is_integral_v<Input>) {
    if (is(2, 1)) return sliding_on<Input, 2, 1, false>(width, channels);
  }
  if (is(5, 1)) return sliding_on<Input, 5, 1, false>(width, channels);
  if (is(5, 2)) return sliding_on<Input, 5, 2, false>(width, channels);
  return is(7, 1) ? sliding_on<Input, 7, 1, false>(width, channels) : SlidingKernel<Input>();
}

}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
