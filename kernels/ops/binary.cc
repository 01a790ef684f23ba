#include <fmt/format.h>

#include <kernelgate/broadcast.h>
#include <kernelgate/error.h>
#include <kernelgate/ops/elementwise.h>
#include <kernelgate/sweep.h>

#include "kernels/core/real_problem.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

std::string text_of(const std::vector<Index>& a, const std::vector<Index>& b) {
  return sizes_text(a) + ":" + sizes_text(b);
}

class BinaryProblem final : public RealProblem {
 public:
  BinaryProblem(bool multiplies, BinaryShape shape)
      : multiplies_(multiplies), shape_(std::move(shape)) {}

  std::string text() const override { return text_of(shape_.a, shape_.b); }
  const void* shape() const override { return &shape_; }
  Features features() const override { return broadcasts.when(shape_.a != shape_.b); }
  Signature signature(const Numerics& numerics) const override {
    return with_operand_types({{{"a", numerics.input, shape_.a}, {"b", numerics.weights, shape_.b}},
                               {"c", numerics.output, shape_.c}},
                              numerics);
  }
  std::vector<std::string> simpler() const override {
    return smaller_shapes(shape_.c, [&](const std::vector<Index>& c) {
      const auto within = [&](std::vector<Index> sizes) {
        std::ranges::transform(sizes, c, sizes.begin(),
                               [](Index own, Index most) { return std::min(own, most); });
        return sizes;
      };
      return text_of(within(shape_.a), within(shape_.b));
    });
  }

  std::vector<NamedSize> sizes() const override {
    const bool is_flat = shape_.c.size() == 1;
    return {{"outer", is_flat ? 1 : shape_.c.front(), is_flat ? 0 : kLongAxis},
            {"inner", shape_.c.back(), is_flat ? kLongestAxis : kLongAxis}};
  }
  std::string resized(std::span<const Index> values) const override {
    const auto with_values = [&](std::vector<Index> own) {
      if (own.size() > 1 && own.front() == shape_.c.front()) own.front() = values[0];
      if (own.back() == shape_.c.back()) own.back() = values[1];
      return own;
    };
    return text_of(with_values(shape_.a), with_values(shape_.b));
  }

 private:
  bool is_elementwise() const override { return shape_.a == shape_.b; }
  bool has_one_multiplier() const override { return multiplies_; }

  std::vector<Probe> float_probes() const override {
    return {{kNormalProbe, true}, {kEveryMagnitudeProbe}, {kNonFiniteProbe}};
  }

  Expectation expect(const Reals& inputs, const Arithmetic& arithmetic) const override {
    Expectation expected;
    const bool is_plain = is_elementwise();
    const Index count = is_plain ? std::ssize(inputs[0]) : product(shape_.c);
    for (Index i = 0; i < count; ++i) {
      const double a = inputs[0][is_plain ? i : broadcast_source(i, shape_.c, shape_.a)];
      const double b = inputs[1][is_plain ? i : broadcast_source(i, shape_.c, shape_.b)];
      const double c = multiplies_ ? a * b : a + b;
      const double terms = std::abs(a) + std::abs(b);
      const double narrowed = narrowing_roundoff(arithmetic) * (multiplies_ ? std::abs(c) : terms) +
                              narrowing_underflow(arithmetic) +
                              (multiplies_ ? ulp(arithmetic.operands, 0) / 2 * terms : 0);
      add_output(c, unit_roundoff(arithmetic.accumulator) / 2 * std::abs(c) + narrowed,
                 std::isfinite(a) && std::isfinite(b), arithmetic, expected);
    }
    return expected;
  }

  bool multiplies_;
  BinaryShape shape_;
};

std::unique_ptr<Problem> parse(bool multiplies, Descriptor& descriptor, Index batch) {
  const auto parts = split(descriptor.body(), ':');
  if (parts.size() > 2) throw InputError("a shape reads A:B, such as 128x768:1x768");
  BinaryShape shape{
      parse_sizes(parts.front(), "each size"), parse_sizes(parts.back(), "each size"), {}};
  const std::size_t rank = std::max(shape.a.size(), shape.b.size());
  if (rank > kMostDimensions)
    throw InputError(fmt::format("a tensor has at most {} dimensions", kMostDimensions));
  for (auto* sizes : {&shape.a, &shape.b}) sizes->insert(sizes->begin(), rank - sizes->size(), 1);
  if (batch != 0 && rank > 1) {
    const Index old = std::max(shape.a[0], shape.b[0]);
    for (auto* sizes : {&shape.a, &shape.b})
      sizes->front() = sizes->front() == old ? batch : sizes->front();
  }
  shape.c = broadcast(shape.a, shape.b);
  product(shape.c);
  return std::make_unique<BinaryProblem>(multiplies, std::move(shape));
}

std::vector<std::string> edges(std::uint64_t seed) {
  std::vector<std::string> texts;
  for (Index count = 1; count <= 70; ++count) texts.push_back(text_of({count}, {count}));
  for (const Index count : varied(around_powers_of_two(4096, 16384), seed))
    texts.push_back(text_of({count}, {count}));
  // Each dimension is in both operands (0), in `a` only (1) or in `b` only (2).
  const Levels owners{0, 1, 2};
  for (const Levels& row : pairwise({owners,
                                     owners,
                                     owners,
                                     owners,
                                     {2, 3},
                                     varied({2, 5}, seed),
                                     varied({2, 7}, seed),
                                     varied({2, 3, 8, 15, 16, 17, 67}, seed)},
                                    seed)) {
    std::vector<Index> a;
    std::vector<Index> b;
    for (std::size_t dim = 0; dim < 4; ++dim) {
      a.push_back(row[dim] == 2 ? 1 : row[4 + dim]);
      b.push_back(row[dim] == 1 ? 1 : row[4 + dim]);
    }
    texts.push_back(text_of(a, b));
  }
  texts.insert(texts.end(), {"1:133", "133:1", "300x129:1x129", "300x129:300x1", "65537x2:1x2"});
  return texts;
}

std::vector<Edge> further_edges(std::uint64_t seed) {
  std::vector<Edge> edges = long_axes(Add::op(), {"2", "2x3:1x3", "2x3:2x1"}, seed);
  // As many dimensions as there can be, of which no two fuse.
  edges.push_back({"2x1x3x1x2x1x3x1:1x2x1x3x1x2x1x3"});
  edges.push_back({"67x1x131:67x69x1", true});
  return edges;
}

}  // namespace

template <bool kMultiplies>
const Op& BinaryOp<kMultiplies>::op() {
  static constexpr Op kOp{
      kMultiplies ? "multiply" : "add",
      [](Descriptor& descriptor, Index batch) { return parse(kMultiplies, descriptor, batch); },
      edges,
      1,
      {},
      further_edges};
  return kOp;
}

template struct BinaryOp<false>;
template struct BinaryOp<true>;

std::vector<Loop> loops_of(const BinaryShape& shape) {
  std::vector<Loop> loops(shape.c.size());
  for (Index dim = std::ssize(loops) - 1, a = 1, b = 1; dim >= 0;
       a *= shape.a[dim], b *= shape.b[dim--]) {
    loops[dim] = {shape.c[dim], {shape.a[dim] > 1 ? a : 0, shape.b[dim] > 1 ? b : 0}};
  }
  return fused(loops);
}

}  // namespace kg
