// Attention on the dense micro-kernel. It works on the transposes, with a query in each lane: keys
// and values are then read where they lie, and the softmax needs no reduction across lanes.
// Highway compiles this file once per instruction set.
#include <cmath>

#include <kernelgate/ops/attention.h>

#include "cpu/simd/instruction_sets.h"
#include "cpu/simd/loops.h"
#include "cpu/simd/micro_kernels.h"
#include "kernels/dot/lowering.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/attention_variants.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kg::simd::HWY_NAMESPACE {
namespace {

using Args = Variant<Attention, float>::Args;

class Attender {
 public:
  Attender(const AttentionShape& shape, const MicroKernels<float>& kernels, Context& context)
      : s_(shape),
        kernels_(kernels),
        context_(context),
        width_(kernels.panel_columns),
        queries_(shape.heads / shape.kv_heads * shape.queries),
        scratch_size_((2 * shape.keys + 2 * shape.depth) * width_),
        scratch_(context.workspace<float>(context.threads() * scratch_size_)) {
    for (Index key = 0; key < s_.keys; ++key) key_taps_.push_back({key * s_.depth, 0});
  }

  void operator()(const Args& x) const {
    const Index blocks = divide_up(queries_, width_);
    in_parts(context_, s_.batch * s_.kv_heads * blocks, 1, [&](Index first, Index end, int thread) {
      for (Index task = first; task < end; ++task) {
        const Index query = task % blocks * width_;
        attend(x, task / blocks, query, std::min(width_, queries_ - query),
               scratch_ + thread * scratch_size_);
      }
    });
  }

 private:
  // output[row] = the sum over taps and units of input[row * step + tap + unit] * weights[tap,
  // unit].
  void multiply(const float* input, Index rows, Index step, std::span<const Product::Tap> taps,
                Index units, const float* weights, Index pitch, float* output) const {
    alignas(64) static constexpr std::array<float, kMostPanelColumns> kNoBias{};
    std::array<Offsets, kMostRows> offsets;
    for (Index first = 0; first < rows; first += kMostRows) {
      const Index count = std::min(kMostRows, rows - first);
      for (Index i = 0; i < count; ++i) offsets[i] = {(first + i) * step, (first + i) * pitch};
      kernels_.dense({.input = input,
                      .output = output,
                      .rows = offsets.data(),
                      .row_count = count,
                      .taps = taps.data(),
                      .tap_count = std::ssize(taps),
                      .units = units,
                      .weights = weights,
                      .columns = pitch,
                      .bias = kNoBias.data()});
    }
  }

  // Turns a column of scores into weights. Returns one over their sum, or 0 if all are hidden.
  V weigh(float* scores, const float* mask, Index pitch, Index keys, V visible) const {
    const V scale = splat(1 / std::sqrt(static_cast<float>(s_.depth)));
    const V hidden = splat(-std::numeric_limits<float>::infinity());
    V highest = splat(std::numeric_limits<float>::lowest());
    for (Index key = 0; key < keys; ++key) {
      V score = hn::Mul(load(scores + key * pitch), scale);
      if (s_.masked) score = hn::Add(score, load(mask + key * pitch));
      score = hn::IfThenElse(hn::Lt(splat(static_cast<float>(key)), visible), score, hidden);
      highest = hn::Max(highest, score);
      store(score, scores + key * pitch);
    }
    V sum = splat(0);
    for (Index key = 0; key < keys; ++key) {
      const V weight = exp_of_negative(hn::Sub(load(scores + key * pitch), highest));
      sum = hn::Add(sum, weight);
      store(weight, scores + key * pitch);
    }
    return hn::IfThenZeroElse(hn::Eq(sum, splat(0)), hn::Div(splat(1), sum));
  }

  // Heads that share their keys follow each other in q, so a block can hold queries of several.
  void attend(const Args& x, Index kv_head, Index first, Index count, float* scratch) const {
    const Index pitch = round_up(count, kLanes);
    float* const queries = scratch;
    float* const outputs = queries + s_.depth * pitch;
    float* const scores = outputs + s_.depth * pitch;
    float* const mask = scores + s_.keys * pitch;
    const Index start = (kv_head * queries_ + first) * s_.depth;
    if (count < pitch) std::fill_n(queries, s_.depth * pitch, 0.0F);
    transpose(x.q + start, s_.depth, queries, pitch, count, s_.depth);

    alignas(64) std::array<float, kMostPanelColumns> visible{};
    Index keys = 0;
    for (Index i = 0, query = first % s_.queries; i < count;
         ++i, query = query + 1 == s_.queries ? 0 : query + 1) {
      visible[i] = static_cast<float>(s_.visible(query));
      keys = std::max(keys, s_.visible(query));
      if (s_.masked && (i == 0 || query == 0)) {
        transpose(x.mask + query * s_.keys, s_.keys, mask + i, pitch,
                  std::min(count - i, s_.queries - query), s_.keys);
      }
    }
    const std::span taps(key_taps_);
    multiply(x.k + kv_head * s_.keys * s_.depth, keys, s_.depth, taps.first(1), s_.depth, queries,
             pitch, scores);
    for (Index i = 0; i < pitch; i += kLanes)
      store(weigh(scores + i, mask + i, pitch, keys, load(&visible[i])), &visible[i]);
    multiply(x.v + kv_head * s_.keys * s_.depth, s_.depth, 1, taps.first(keys), 1, scores, pitch,
             outputs);
    for (Index d = 0; d < s_.depth; ++d) {
      for (Index i = 0; i < pitch; i += kLanes)
        store(hn::Mul(load(outputs + d * pitch + i), load(&visible[i])), outputs + d * pitch + i);
    }
    transpose(outputs, pitch, x.y + start, s_.depth, s_.depth, count);
  }

  const AttentionShape& s_;
  MicroKernels<float> kernels_;
  Context& context_;
  Index width_, queries_;  // The second is of all heads that share their keys.
  Index scratch_size_;
  float* scratch_;
  std::vector<Product::Tap> key_taps_;
};

}  // namespace
}  // namespace kg::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kg::simd {
namespace {

template <class Attender>
Variant<Attention, float> variant(const Target& target) {
  return {.name = std::string("f32_") + target.name,
          .target = target,
          .supports = causality | masks | grouped_heads,
          .rejects =
              [](auto& shape) { return shape.keys > 1 << 24 ? "it counts keys in fp32" : nullptr; },
          .prepare =
              [target](auto& constants, Context& context) {
                return Attender(constants.shape, f32_kernels(target), context);
              }};
}

#define KG_VARIANT(target, HIGHWAY) \
  variant<N_##HIGHWAY::Attender>(highway_target<HWY_##HIGHWAY>(target))
const Registration kRegistrations[] = {KG_FLOAT_SETS(KG_VARIANT)};

}  // namespace
}  // namespace kg::simd
#endif
