// The inner loops of the dot products, one set per instruction set and type. They work in units:
// the values of one row that a lane multiplies at once.
#pragma once
#include <cstdint>
#include <limits>
#include <vector>

#include <kernelgate/target.h>

#include "kernels/dot/lowering.h"

namespace kg::simd {

template <class Input>
using WeightOf = std::conditional_t<std::is_integral_v<Input>, std::int8_t, Input>;
template <class Input>
using SumOf = std::conditional_t<std::is_integral_v<Input>, std::int32_t, float>;
template <class Input>
inline constexpr Index kPerUnit = std::is_same_v<Input, Half> ? 1 : 4 / sizeof(Input);

inline constexpr Index kTileRows = 24;  // A multiple of every dense tile's height.
inline constexpr Index kMostRows = 8 * kTileRows;
inline constexpr Index kMostPanelColumns = 64;

// What happens to a sum after its bias and multiplier.
struct Finish {
  bool clamps = false;
  float lowest = 0, highest = 0;  // For integers, in steps from the zero point.
  std::int32_t output_zero = 0;
};

// Some rows times one chunk of one panel of packed weights.
template <class Input>
struct Block {
  const Input* input = nullptr;
  Input* output = nullptr;
  const Offsets* rows = nullptr;
  Index row_count = 0;
  const Product::Tap* taps = nullptr;
  Index tap_count = 0;
  Index units = 0;                           // Per tap.
  bool ends_early = false;                   // The last unit of a bf16 tap has one value.
  const WeightOf<Input>* weights = nullptr;  // [tap][unit][column][value], in whole vectors.
  Index columns = 0;
  SumOf<Input>* partial =
      nullptr;  // Carries sums from chunk to chunk: kMostRows x kMostPanelColumns.
  bool is_first = true, is_last = true;
  const SumOf<Input>* bias = nullptr;  // Padded like the weights, as is `multiplier`.
  const float* multiplier = nullptr;
  Finish finish = {};
};

inline constexpr Index kPadding = std::numeric_limits<Index>::min();

// A strip of a depthwise convolution, or of one whose groups are narrower than a vector. A segment
// is a run of neighbouring taps, which share their loads.
template <class Input>
struct Strip {
  const Input* image;
  const Input* padding;  // One pixel of zeros.
  const Index* sources;  // [segment][window]: where each input pixel is from `image`, or kPadding.
  const Input** pointers;  // Room for as many.
  Index segments;
  Input* output;
  Index output_step, pixels;
  Index channels, group;
  // For each vector of channels: [bias][multiplier][segment][unit of the group][unit of the taps].
  // The last vector overlaps the one before it.
  const SumOf<Input>* packed;
  Finish finish;
};

template <class Input>
struct SlidingKernel {
  void (*run)(const Strip<Input>&) = nullptr;
  Index pixels = 0;  // The most that a strip can have.
  // Depthwise int8 takes four segments at once, and two vectors of channels. Lane l of 16-byte
  // block b of vector v is then channel 8 b + 4 v + l.
  bool in_quads = false;
};

template <class Input>
struct MicroKernels {
  Index lanes, panel_columns;
  void (*dense)(const Block<Input>&);
  // For segments of `taps` at this stride, on lines of `width` outputs. It may be null, but not for
  // a single tap at 1.
  SlidingKernel<Input> (*sliding)(Index taps, Index stride, bool grouped, Index width,
                                  Index channels);
};

template <class Input>
struct Build {
  Target target;
  MicroKernels<Input> (*kernels)();  // Call it only where the target can run.
};

std::vector<Build<float>> f32_builds();
std::vector<Build<BFloat16>> bf16_builds();
std::vector<Build<Half>> f16_builds();
std::vector<Build<std::uint8_t>> int8_builds();

MicroKernels<float> f32_kernels(const Target& target);

}  // namespace kg::simd
