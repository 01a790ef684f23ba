// Attention over tiles of keys, with a running maximum. The kernel's name chooses how it departs
// from that.
#include <cmath>
#include <numbers>

#include <kernelgate/ops/attention.h>

#include "accuracy/zoo/plain.h"
#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

using Floats = std::vector<float>;
constexpr Index kKeyTile = 32;

struct Query {
  const float *q, *keys, *values, *mask;
  Index visible, depth;
};

class TiledAttention {
 public:
  explicit TiledAttention(std::string_view name) : name_(name) {}

  Floats attend(Query query, bool is_decode) const {
    query.visible = keys_read(query, is_decode);
    const bool narrows_weights = is("narrow_weights");
    const bool narrows_sums = is("sum_overflows");
    Floats sums(query.depth);
    float highest = -HUGE_VALF;
    float total = 0;
    for (Index first = 0; first < query.visible; first += kKeyTile) {
      const Floats scores = scores_of(query, first);
      const float next = std::max(highest, std::ranges::max(scores));
      if (next == -HUGE_VALF) continue;
      if (is("stops_at_hidden_tile") && std::ranges::max(scores) == -HUGE_VALF) break;
      const float shrink = std::exp(highest - next);
      highest = next;
      total *= shrink;
      for (float& sum : sums) sum *= shrink;
      for (Index j = 0; j < std::ssize(scores); ++j) {
        const float weight = std::exp(scores[j] - next);
        total += weight;
        const float stored = narrows_weights ? narrowed(f16, weight) : weight;
        for (Index d = 0; d < query.depth; ++d)
          sums[d] += stored * query.values[(first + j) * query.depth + d];
      }
      if (narrows_sums) std::ranges::for_each(sums, [](float& sum) { sum = narrowed(f16, sum); });
    }
    if (is("sentinel_overflows") && std::isfinite(highest) &&
        std::isinf(highest * std::numbers::log2e_v<float>))
      total = NAN;
    for (float& sum : sums) sum = total == 0 ? 0 : sum / total;
    return sums;
  }

 private:
  bool is(std::string_view name) const { return name_ == name; }

  Index keys_read(const Query& query, bool is_decode) const {
    const bool drops =
        is("drops_last_chunk") && is_decode && query.depth == 128 && query.visible > 512;
    return drops ? query.visible / 256 * 256 : query.visible;
  }

  Floats scores_of(const Query& query, Index first) const {
    const Index mask_period = is("mask_index_in_16_bits") ? 65536 : kLargestSize;
    const bool narrows = is("score_overflows");
    Floats scores;
    for (Index j = first; j < std::min(first + kKeyTile, query.visible); ++j) {
      float dot = 0;
      for (Index d = 0; d < query.depth; ++d) dot += query.q[d] * query.keys[j * query.depth + d];
      if (narrows) dot = narrowed(f16, dot);
      scores.push_back(dot / std::sqrt(static_cast<float>(query.depth)) +
                       (query.mask != nullptr ? query.mask[j % mask_period] : 0));
    }
    return scores;
  }

  std::string_view name_;
};

template <class T>
Floats floats_of(const T* stored, Index count) {
  const std::vector<double> values =
      TensorView{format_of<T>(), count, reinterpret_cast<const std::byte*>(stored)}.values();
  return {values.begin(), values.end()};
}

template <class T>
Variant<Attention, T> tiled(const char* name, const Arithmetic& arithmetic = {}) {
  return {.name = name,
          .arithmetic = arithmetic,
          .supports = causality | masks | grouped_heads,
          .run = [kernel = TiledAttention(name)](auto& x, Context&) {
            const AttentionShape& s = x.shape;
            const Index rows = s.batch * s.heads * s.queries;
            const Index head_size = s.keys * s.depth;
            const Floats q = floats_of(x.q, rows * s.depth);
            const Floats k = floats_of(x.k, s.batch * s.kv_heads * head_size);
            const Floats v = floats_of(x.v, std::ssize(k));
            const Floats mask = floats_of(x.mask, s.masked ? s.queries * s.keys : 0);
            for (Index row = 0; row < rows; ++row) {
              const Index start = row / s.queries / (s.heads / s.kv_heads) * head_size;
              const Query query{&q[row * s.depth],
                                &k[start],
                                &v[start],
                                s.masked ? &mask[row % s.queries * s.keys] : nullptr,
                                s.visible(row % s.queries),
                                s.depth};
              std::ranges::transform(kernel.attend(query, s.queries == 1), x.y + row * s.depth,
                                     from_double<T>);
            }
          }};
}

}  // namespace

void add_attention(Zoo& zoo) {
  auto at_real_depths = tiled<float>("drops_last_chunk");
  at_real_depths.takes = {one_of("depth", {64, 128})};
  zoo.correct.append_range(
      std::vector{erase_types(tiled<float>("tiled")),
                  erase_types(tiled<Half>("narrow_weights", {.operands = f16})),
                  erase_types(tiled<Half>("wider_than_declared", {.accumulator = f16}))});
  using enum FailureKind;
  zoo.faulty.append_range(std::vector<FaultyKernel>{
      {erase_types(at_real_depths), wrong_value, Shapes::all},
      {erase_types(tiled<float>("stops_at_hidden_tile"))},
      {erase_types(tiled<float>("sentinel_overflows")), non_finite},
      {erase_types(tiled<float>("mask_index_in_16_bits")), wrong_value, Shapes::all},
      {erase_types(tiled<Half>("sum_overflows", {.accumulator = f16})), non_finite},
      {erase_types(tiled<Half>("score_overflows", {.intermediates = f16})), non_finite}});
}

}  // namespace kg::zoo
