// The inner loops, one set per instruction set. They work in units of four bytes: one float, or
// four 8-bit values of the same row.
#pragma once
#include <cstdint>
#include <vector>

#include "kernels/dot/lowering.h"
#include "kernels/target.h"

namespace kg::simd {

// A multiple of every tile's height.
inline constexpr Index kMostRows = 192;
inline constexpr Index kMostPanelColumns = 64;

// Some rows times one chunk of one panel of packed weights.
template <class Input, class Sum>
struct Block {
  const Input* input;
  Input* output;
  const Offsets* rows;
  Index row_count;

  const Product::Tap* taps;
  Index tap_count;
  Index units;  // Per tap.
  // [tap][unit][column], with columns padded to whole vectors. Depthwise: [tap][column].
  const Sum* weights;
  Index columns;

  Sum* partial;  // Carries sums from chunk to chunk: kMostRows x kMostPanelColumns.
  bool is_first, is_last;

  const Sum* bias;  // Padded like the weights, as is `multiplier`.
  const float* multiplier;
  bool clamps;
  float lowest, highest;  // For integers, in steps from the zero point.
  std::int32_t output_zero;
};

template <class Input, class Sum>
struct MicroKernels {
  Index lanes, panel_columns;
  void (*dense)(const Block<Input, Sum>&);
  // Each column reads its own input channel. The block is the only chunk.
  void (*depthwise)(const Block<Input, Sum>&);
};

template <class Input, class Sum>
struct Build {
  Target target;
  MicroKernels<Input, Sum> (*kernels)();  // Call it only where the target can run.
};

std::vector<Build<float, float>> f32_builds();
std::vector<Build<std::uint8_t, std::int32_t>> int8_builds();

}  // namespace kg::simd
