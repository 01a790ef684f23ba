#include <kernelgate/ops/attention.h>

#include <Eigen/Core>
#include <fmt/format.h>

#include <kernelgate/device.h>
#include <kernelgate/error.h>
#include <kernelgate/sweep.h>

#include "kernels/core/real_problem.h"
#include "kernels/probes/magnitudes.h"
#include "kernels/probes/mask.h"
#include "kernels/probes/names.h"
#include "kernels/rows/limit.h"

namespace kg {
namespace {

using Matrix = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using View = Eigen::Map<const Matrix>;

constexpr Index kQueryBlock = 64;
enum Input : std::uint8_t { kQuery, kKey, kValue, kMask };

std::string text_of(const AttentionShape& s) {
  return fmt::format("{0}x{1}x{2}x{5}:{0}x{3}x{4}x{5}{6}{7}", s.batch, s.heads, s.queries,
                     s.kv_heads, s.keys, s.depth, s.causal ? ",causal" : "",
                     s.masked ? ",mask" : "");
}

// Through the host device, which has Eigen's product for this CPU's widest vectors.
Matrix times(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows(), b.cols());
  host_device().multiply(a.data(), b.data(), c.data(), a.rows(), b.cols(), a.cols());
  return c;
}

// Turns one query's scores into its weights, and their sigmas as dot products into those of the
// weights.
void to_weights(std::span<double> scores, std::span<double> sigmas, const Arithmetic& arithmetic) {
  const auto top = std::ranges::max_element(scores) - scores.begin();
  const double highest = std::ranges::any_of(scores, [](double score) { return std::isnan(score); })
                             ? std::nan("")
                             : scores[top];
  const double u = unit_roundoff(arithmetic.accumulator);
  const double declared = narrowing_roundoff(arithmetic) + function_sigma(arithmetic);
  const double of_stored_score = narrowing_roundoff({.intermediates = arithmetic.intermediates});
  std::vector<double> terms(scores.size());
  double sum = 0;
  for (std::size_t j = 0; j < scores.size(); ++j) {
    const double score = scores[j];
    if (score == -HUGE_VAL) continue;
    sigmas[j] += u * (kRoundingsOfAWeight + std::abs(score) + (highest - score)) +
                 of_stored_score * std::abs(score) + declared;
    terms[j] = std::exp(score - highest);
    sum += terms[j];
  }
  const double top_sigma = sigmas[top];
  const double log_of_sum = std::log(sum);
  for (std::size_t j = 0; j < scores.size(); ++j) {
    const bool is_hidden = scores[j] == -HUGE_VAL;
    const double weight = is_hidden ? 0 : terms[j] / sum;
    sigmas[j] = is_hidden
                    ? 0
                    : weight_sigma(weight, scores[j] - highest - log_of_sum, sigmas[j], top_sigma);
    scores[j] = weight;
  }
}

class AttentionProblem final : public RealProblem {
 public:
  explicit AttentionProblem(const AttentionShape& shape) : s_(shape) {}

  std::string text() const override { return text_of(s_); }
  const void* shape() const override { return &s_; }
  Features features() const override {
    return causality.when(s_.causal) | masks.when(s_.masked) |
           grouped_heads.when(s_.heads != s_.kv_heads);
  }
  double operations() const override {
    const auto [queries, keys] = std::pair<double, double>(s_.queries, s_.keys);
    const double seeing = std::min(queries, keys);
    const double pairs = s_.causal ? seeing * keys - seeing * (seeing - 1) / 2 : queries * keys;
    return 4 * pairs * static_cast<double>(s_.batch * s_.heads * s_.depth);
  }
  // A kernel may skip what the mask hides.
  double least_operations(const Arithmetic&) const override { return s_.masked ? 0 : operations(); }
  double scratch_elements() const override {
    return RealProblem::scratch_elements() +
           static_cast<double>(s_.keys) * static_cast<double>(8 * kQueryBlock + 4 * s_.depth);
  }

  Signature signature(const Numerics& numerics) const override {
    const std::vector query{s_.batch, s_.heads, s_.queries, s_.depth};
    const std::vector key{s_.batch, s_.kv_heads, s_.keys, s_.depth};
    return with_operand_types(
        {{{"q", numerics.input, query},
          {"k", numerics.input, key},
          {"v", numerics.input, key},
          {"mask", numerics.input,
           s_.masked ? std::vector{s_.queries, s_.keys} : std::vector<Index>{}}},
         {"y", numerics.output, query}},
        numerics);
  }

  std::vector<std::string> simpler() const override {
    return smaller_shapes(
        {s_.batch, s_.heads / s_.kv_heads, s_.kv_heads, s_.queries, s_.keys, s_.depth,
         s_.causal ? 2 : 1, s_.masked ? 2 : 1},
        [](const std::vector<Index>& n) {
          return text_of({n[0], n[1] * n[2], n[2], n[3], n[4], n[5], n[6] == 2, n[7] == 2});
        });
  }

  std::vector<NamedSize> sizes() const override {
    return {{"batch", s_.batch, kLongAxis},
            {"kv_heads", s_.kv_heads, kLongAxis},
            {"group", s_.heads / s_.kv_heads, kLongAxis},
            {"queries", s_.queries, kLongAxis},
            {"keys", s_.keys, kLongAxis},
            {"depth", s_.depth, kLongAxis},
            {"causal", s_.causal ? 1 : 0},
            {"mask", s_.masked ? 1 : 0}};
  }
  std::string resized(std::span<const Index> n) const override {
    return text_of({n[0], n[1] * n[2], n[1], n[3], n[4], n[5], n[6] != 0, n[7] != 0});
  }

 private:
  // `peaked` has scores far apart; those of `high` overflow exp, and those of `low` underflow it.
  std::vector<Probe> float_probes() const override {
    std::vector<Probe> probes{{kNormalProbe, true}, {kPositiveProbe, true},
                              {kPeakedProbe, true}, {kHighProbe},
                              {kLowProbe},          magnitudes_probe()};
    if (s_.masked)
      probes.push_back({.name = kMaskedProbe, .rounds = kSentinels + 2, .brief = true});
    return probes;
  }

  Tensor draw_input(const Draw& draw, std::size_t input) const override {
    if (draw.probe == kMaskedProbe && input == kMask) return patterned_mask(draw);
    if (draw.probe != kMagnitudesProbe || input == kMask)
      return RealProblem::draw_input(draw, input);
    // First values of one sign, whose sum overflows fp16 before it is divided. Then scores that do.
    constexpr int kFarthestScoreFactor = 7;
    double scale = draw.magnitude(kValue);
    if (input != kValue)
      scale = draw.round == 0
                  ? 1
                  : std::min(std::ldexp(1.0, kFarthestScoreFactor), draw.largest(input) / 4);
    return draw.reals(input, [&](const Random& random, Index i) {
      return scale * (input == kValue ? std::abs(random.normal(i)) : random.normal(i));
    });
  }

  // Left padding, blocks and one other pattern with -Inf, and then any with each finite sentinel.
  // One query sees no key at all, as one of padding does.
  Tensor patterned_mask(const Draw& draw) const {
    const Random random = draw.random.fork("pattern");
    const Index kind = draw.round < 2 ? draw.round : random.between(-1, 1, MaskPattern::kKinds - 2);
    const MaskPattern pattern(static_cast<MaskPattern::Kind>(kind), s_.queries, s_.keys, random);
    const double sentinel =
        mask_sentinel(std::max(draw.round - 2, 0) % kSentinels, draw.largest(kMask));
    const Index blind = s_.queries > 1 ? random.between(-2, 0, s_.queries - 1) : -1;
    return draw.reals(kMask, [&](const Random&, Index i) {
      return i / s_.keys == blind || pattern.hides(i / s_.keys, i % s_.keys) ? sentinel : 0;
    });
  }

  double value(const Draw& draw, std::size_t input, const Random& random, Index i) const override {
    const double x = random.normal(i);
    if (input == kMask) {
      // Some queries see no key, and some none in the first half, where a running maximum starts.
      const Index style = random.fork("rows").between(i / s_.keys, 0, 7);
      const bool is_hidden = style == 0 || (style == 1 && 2 * (i % s_.keys + 1) <= s_.keys) ||
                             random.uniform(~i) < 0.2;
      return is_hidden ? -HUGE_VAL : x;
    }
    if (draw.probe == kPositiveProbe && input == kValue) return std::abs(x);
    if (draw.probe == kPeakedProbe && input == kQuery) return 8 * x;
    if ((draw.probe != kHighProbe && draw.probe != kLowProbe) || input == kValue ||
        i % s_.depth != 0)
      return x;
    // One channel moves all scores by about 128.
    return input == kKey ? 16
                         : (draw.probe == kHighProbe ? 8 : -8) *
                               std::ceil(std::sqrt(static_cast<double>(s_.depth)));
  }

  // Each weight has the relative error of its score, a dot product, and of exp. The output is a dot
  // product of those weights in turn. docs/accuracy.md gives the formula.
  void add_queries(const Matrix& q, const Matrix& keys, const Matrix& v, const double* mask,
                   Index first, const Arithmetic& arithmetic, Expectation& expected) const {
    const double narrowing = narrowing_roundoff(arithmetic);
    const auto depth = static_cast<double>(s_.depth);
    Matrix p = times(q, keys) / std::sqrt(depth);
    // Operands that are narrow already lose nothing, so only the weights do. Huge scores are drawn
    // for their range alone, and would show a kernel that rounds q again once it has scaled it.
    constexpr double kHugeScore = 1024;
    const auto fits = [&](double x) { return round_to(arithmetic.operands, x) == x; };
    const bool is_narrow = arithmetic.operands != f64 && p.abs().maxCoeff() < kHugeScore &&
                           q.unaryExpr(fits).all() && keys.unaryExpr(fits).all();
    const double of_scores = narrowing - (is_narrow ? unit_roundoff(arithmetic.operands) : 0);
    Matrix errors = (sum_sigma(depth, arithmetic) + of_scores) *
                    (p.square() + times(q.square(), keys.square()) / depth).sqrt();
    if (mask != nullptr) p += View(mask + first * s_.keys, q.rows(), s_.keys);
    for (Index i = 0; i < q.rows(); ++i) {
      p.row(i).tail(s_.keys - s_.visible(first + i)) = -HUGE_VAL;
      to_weights({&p(i, 0), &p(i, 0) + s_.keys}, {&errors(i, 0), &errors(i, 0) + s_.keys},
                 arithmetic);
    }
    const Matrix y = times(p, v);
    const Matrix moves = errors.square();
    // A weight's error moves y by (v - y), whose square is at most twice the sum of these two.
    const Matrix of_weights =
        times(moves, v.square()) + y.square().colwise() * moves.rowwise().sum();
    const Matrix squares = times(p.square(), v.square()) + y.square();
    // Weights that underflow a narrow format can all round the same way.
    const bool can_underflow = computes_in_f16(arithmetic);
    const Matrix underflow =
        can_underflow ? Matrix(times(p.min(ulp(f16, 0) / 2), v.abs()) + ulp(f16, 0) / 2) : Matrix();
    for (Index i = 0; i < q.rows(); ++i) {
      constexpr double kSums = 2;  // Of the weighted values, and of the weights that divide it.
      const double of_sums =
          kSums * sum_sigma(static_cast<double>(s_.visible(first + i)), arithmetic) + narrowing;
      for (Index d = 0; d < s_.depth; ++d) {
        add_output(y(i, d),
                   std::sqrt(2 * of_weights(i, d)) + of_sums * std::sqrt(squares(i, d)) +
                       (can_underflow ? underflow(i, d) : 0),
                   std::isfinite(y(i, d)), arithmetic, expected);
      }
    }
  }

  Expectation expect(const Reals& inputs, const Arithmetic& arithmetic) const override {
    Expectation expected;
    expected.outputs_per_sample = s_.depth;
    for (Index head = 0; head < s_.batch * s_.heads; ++head) {
      const Index start = head / (s_.heads / s_.kv_heads) * s_.keys * s_.depth;
      const Matrix keys = View(&inputs[kKey][start], s_.keys, s_.depth).transpose();
      const Matrix values = View(&inputs[kValue][start], s_.keys, s_.depth);
      for (Index first = 0; first < s_.queries; first += kQueryBlock) {
        add_queries(View(&inputs[kQuery][(head * s_.queries + first) * s_.depth],
                         std::min(kQueryBlock, s_.queries - first), s_.depth),
                    keys, values, s_.masked ? inputs[kMask].data() : nullptr, first, arithmetic,
                    expected);
      }
    }
    return expected;
  }

  AttentionShape s_;
};

std::unique_ptr<Problem> parse(Descriptor& descriptor, Index batch) {
  const auto parts = split(descriptor.body(), ':');
  std::vector<Index> q = parse_sizes(parts.front(), "each size");
  std::vector<Index> k = parse_sizes(parts.back(), "each size");
  if (parts.size() > 2 || q.size() != 4 || k.size() != 4) {
    throw InputError(
        "a shape reads Q:K, each as batch x heads x length x depth, such as "
        "1x32x1x128:1x8x512x128");
  }
  if (q[0] != k[0] || q[3] != k[3]) throw InputError("Q and K must agree in batch and depth");
  if (q[1] % k[1] != 0)
    throw InputError(fmt::format("{} heads cannot share {} key heads evenly", q[1], k[1]));
  if (batch != 0) q[0] = k[0] = batch;
  for (const auto& sizes : {q, k, std::vector{q[2], k[2]}}) product(sizes);
  return std::make_unique<AttentionProblem>(AttentionShape{q[0], q[1], k[1], q[2], k[2], q[3],
                                                           descriptor.take_flag("causal"),
                                                           descriptor.take_flag("mask")});
}

std::vector<std::string> edges(std::uint64_t seed) {
  std::vector<std::string> texts{
      "1x1x1x8:1x1x2x8,causal", "1x1x2x4:1x1x4097x4", "1x1x2x4:1x1x4097x4,mask",
      "1x1x257x8,causal",       "1x1x3x600",          "65537x1x1x1:65537x1x2x1"};
  const Levels flags{0, 1};
  for (const Levels& n : pairwise({{1, 2},
                                   {1, 2, 3},
                                   {1, 2},
                                   varied({1, 2, 15, 17, 33, 65}, seed),
                                   varied({1, 2, 7, 16, 33, 65, 193}, seed),
                                   varied({1, 3, 8, 17, 64}, seed),
                                   flags,
                                   flags},
                                  seed)) {
    texts.push_back(text_of({n[0], n[1] * n[2], n[2], n[3], n[4], n[5], n[6] == 1, n[7] == 1}));
  }
  return texts;
}

// At the depths of real models. Each optional feature also comes alone.
std::vector<Edge> further_edges(std::uint64_t seed) {
  std::vector<Edge> edges = long_axes(Attention::op(), {"1x1x1x2:1x1x2x2"}, seed);
  for (const char* feature : {",causal", ",mask"}) {
    for (const char* shape : {"1x1x2x2:1x1x65541x2", "1x1x65541x2:1x1x3x2"})
      edges.push_back({std::string(shape) + feature, true});
  }
  const Levels depths{32, 64, 80, 96, 128, 256};
  const auto add = [&](const Levels& features, Index queries, Index keys, Index depth,
                       bool is_brief) {
    const Index kv_heads = features[0] == 1 ? 1 : 2;
    edges.push_back({text_of({1, kv_heads * features[0], kv_heads, queries, keys, depth,
                              features[1] == 1, features[2] == 1}),
                     is_brief});
  };
  // Heads to a key head, causal, and mask.
  const std::vector<Levels> features{{1, 0, 0}, {1, 1, 0}, {1, 0, 1}, {2, 0, 0}, {4, 1, 1}};
  const Levels decodes = varied({257, 515, 777, 1031, 2053, 4099}, seed);
  for (std::size_t d = 0; d < depths.size(); ++d) {
    for (std::size_t f = 0; f < features.size(); ++f) {
      const Index keys = decodes[(d + f) % decodes.size()];
      add(features[f], 1, keys, depths[d], keys * depths[d] * features[f][0] > kLongAxis);
      add(features[f], Random(seed).between(keys, 2, 19), 67 + keys % 64, depths[d],
          features[f][0] > 1);
    }
  }
  // Many tiles each way.
  for (std::size_t f = 0; f < features.size(); ++f) {
    const Levels lengths = varied({131, 259, 389}, seed);
    add(features[f], lengths[0], lengths[1], 64, f > 2);
    add(features[f], lengths[1 + f % 2], lengths[1 + f % 2], 128, true);
  }
  return edges;
}

}  // namespace

const Op& Attention::op() {
  static constexpr Op kOp{"attention", parse, edges, 1, {}, further_edges};
  return kOp;
}

}  // namespace kg
