#include <kernelgate/ops/movement.h>

#include <fmt/format.h>

#include <numeric>

#include <kernelgate/error.h>
#include <kernelgate/sweep.h>

#include "kernels/core/real_problem.h"
#include "kernels/probes/names.h"

namespace kg {
namespace {

constexpr std::size_t kMostInputs = 64;

class MovementProblem : public RealProblem {
  std::vector<Probe> float_probes() const final {
    return {{kNormalProbe, true}, {kEveryMagnitudeProbe}};
  }
  bool keeps_quantization() const final { return true; }
};

std::string text_of(const PermuteShape& shape) {
  return fmt::format("{},order={}", sizes_text(shape.sizes), sizes_text(shape.order));
}

class PermuteProblem final : public MovementProblem {
 public:
  explicit PermuteProblem(PermuteShape shape) : shape_(std::move(shape)) {
    for (const Index dim : shape_.order) output_.push_back(shape_.sizes[dim]);
  }

  std::string text() const override { return text_of(shape_); }
  const void* shape() const override { return &shape_; }
  Signature signature(const Numerics& numerics) const override {
    return {{{"x", numerics.input, shape_.sizes}}, {"y", numerics.output, output_}};
  }
  std::vector<std::string> simpler() const override {
    return smaller_shapes(shape_.sizes, [&](const std::vector<Index>& sizes) {
      return text_of({sizes, shape_.order});
    });
  }
  std::vector<NamedSize> sizes() const override {
    const bool is_flat = shape_.sizes.size() == 1;
    return {{"outer", is_flat ? 1 : shape_.sizes.front(), is_flat ? 0 : kLongerAxis},
            {"inner", shape_.sizes.back(), kLongerAxis}};
  }
  std::string resized(std::span<const Index> values) const override {
    PermuteShape other = shape_;
    other.sizes.front() = values[0];
    other.sizes.back() = values[1];
    return text_of(other);
  }

 private:
  Expectation expect(const Reals& inputs, const Arithmetic&) const override {
    std::vector<Index> steps(output_.size());
    std::exclusive_scan(shape_.sizes.rbegin(), shape_.sizes.rend(), steps.rbegin(), Index{1},
                        std::multiplies());
    Expectation expected;
    for (Index i = 0; i < std::ssize(inputs[0]); ++i) {
      Index source = 0;
      for (Index dim = std::ssize(output_) - 1, rest = i; dim >= 0; rest /= output_[dim--]) {
        source += rest % output_[dim] * steps[shape_.order[dim]];
      }
      expected.values.push_back(inputs[0][source]);
    }
    return expected;
  }

  PermuteShape shape_;
  std::vector<Index> output_;
};

std::unique_ptr<Problem> parse_permute(Descriptor& descriptor, Index batch) {
  PermuteShape shape{parse_sizes(descriptor.body(), "each size"), {}};
  if (shape.sizes.size() > kMostDimensions)
    throw InputError(fmt::format("a tensor has at most {} dimensions", kMostDimensions));
  if (batch != 0 && shape.sizes.size() > 2) shape.sizes.front() = batch;
  product(shape.sizes);
  std::vector<Index> dims(shape.sizes.size());
  std::ranges::iota(dims, 0);
  const auto order = descriptor.take_value("order");
  shape.order = order ? parse_sizes(*order, "order", 0) : std::vector(dims.rbegin(), dims.rend());
  if (!std::ranges::is_permutation(shape.order, dims)) {
    throw InputError(fmt::format("order must hold each of {} once", sizes_text(dims)));
  }
  return std::make_unique<PermuteProblem>(std::move(shape));
}

std::vector<std::string> permute_edges(std::uint64_t seed) {
  std::vector<std::string> texts{"1", "37", "65537x2", "2x65537", "2x3x2x3x2x5,order=4x0x5x2x1x3"};
  const Levels sides = varied({1, 3, 4, 7, 15, 16, 17, 33, 64, 129}, seed);
  for (const Levels& row : pairwise({sides, sides}, seed)) texts.push_back(sizes_text(row));
  std::vector<Index> order{0, 1, 2, 3};
  const Levels sizes = varied({1, 2, 3, 5, 16, 19}, seed);
  for (Index draw = 0; draw < Index{3} * 24; ++draw, std::ranges::next_permutation(order)) {
    PermuteShape shape{{}, order};
    for (Index dim = 0; dim < 4; ++dim)
      shape.sizes.push_back(sizes[Random(seed).fork(draw).between(dim, 0, dim == 0 ? 2 : 5)]);
    texts.push_back(text_of(shape));
  }
  return texts;
}

std::vector<Edge> further_permute_edges(std::uint64_t seed) {
  std::vector<Edge> edges = long_axes(Permute::op(), {"2x2"}, seed);
  edges.append_range(std::vector<Edge>{{"2x3x2x2x3x2x2x3"},
                                       {"2x3x2x2x3x2x2x3,order=3x6x0x5x2x7x4x1"},
                                       {"2x65541x3,order=0x2x1", true},
                                       {"2x65541x3,order=1x0x2", true},
                                       {"65541x2x3,order=0x2x1", true},
                                       {"67x69x131,order=2x0x1", true}});
  return edges;
}

std::string text_of(const ConcatShape& shape) {
  std::string text;
  for (const Index width : shape.widths)
    text += fmt::format("{}{}x{}", text.empty() ? "" : ":", shape.outer, width);
  return text;
}

class ConcatProblem final : public MovementProblem {
 public:
  explicit ConcatProblem(ConcatShape shape) : shape_(std::move(shape)) {}

  std::string text() const override { return text_of(shape_); }
  const void* shape() const override { return &shape_; }
  Signature signature(const Numerics& numerics) const override {
    Signature signature{
        {},
        {"y",
         numerics.output,
         {shape_.outer, std::accumulate(shape_.widths.begin(), shape_.widths.end(), Index{0})}}};
    for (const Index width : shape_.widths) {
      signature.inputs.push_back(
          {fmt::format("x{}", signature.inputs.size()), numerics.input, {shape_.outer, width}});
    }
    return signature;
  }
  std::vector<std::string> simpler() const override {
    std::vector<Index> sizes = shape_.widths;
    sizes.push_back(shape_.outer);
    return smaller_shapes(sizes, [](const std::vector<Index>& all) {
      return text_of(ConcatShape{all.back(), {all.begin(), all.end() - 1}});
    });
  }
  std::vector<NamedSize> sizes() const override {
    return {{"rows", shape_.outer, kLongAxis},
            {"first_width", shape_.widths.front(), kLongAxis},
            {"last_width", shape_.widths.back(), kLongerAxis}};
  }
  std::string resized(std::span<const Index> values) const override {
    ConcatShape other{values[0], shape_.widths};
    other.widths.front() = values[1];
    other.widths.back() = values[2];
    return text_of(other);
  }

 private:
  Expectation expect(const Reals& inputs, const Arithmetic&) const override {
    Expectation expected;
    for (Index row = 0; row < shape_.outer; ++row) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        std::copy_n(&inputs[i][row * shape_.widths[i]], shape_.widths[i],
                    std::back_inserter(expected.values));
      }
    }
    return expected;
  }

  ConcatShape shape_;
};

std::unique_ptr<Problem> parse_concat(Descriptor& descriptor, Index batch) {
  const auto parts = split(descriptor.body(), ':');
  if (parts.size() > kMostInputs)
    throw InputError(fmt::format("concat takes at most {} inputs", kMostInputs));
  const auto given_axis = descriptor.take_value("axis");
  ConcatShape shape;
  std::vector<Index> others;
  for (const std::string_view part : parts) {
    std::vector<Index> sizes = parse_sizes(part, "each size");
    const Index axis = given_axis ? parse_integer(*given_axis, "axis", 0) : std::ssize(sizes) - 1;
    if (axis >= std::ssize(sizes)) throw InputError(fmt::format("{} has no axis {}", part, axis));
    if (batch != 0 && axis > 0 && sizes.size() > 2) sizes.front() = batch;
    shape.outer = product(std::span(sizes).first(axis));
    shape.widths.push_back(product(sizes) / shape.outer);
    if (std::max(shape.outer, shape.widths.back()) > kLargestSize)
      throw InputError(fmt::format("{} is too large", part));
    sizes[axis] = 0;
    if (!others.empty() && sizes != others)
      throw InputError("the inputs must agree in every size but that of the axis");
    others = sizes;
  }
  auto problem = std::make_unique<ConcatProblem>(std::move(shape));
  problem->signature({}).output.size();  // Refuses an overflow.
  return problem;
}

std::vector<std::string> concat_edges(std::uint64_t seed) {
  std::vector<std::string> texts{"1x1", "5x9", "65537x1:65537x2", "1x65537:1x3",
                                 "3x1:3x2:3x3:3x4:3x5:3x6:3x7:3x8:3x9"};
  const Levels widths = varied({1, 3, 15, 16, 17, 64, 65, 257}, seed);
  for (const Levels& row : pairwise({varied({1, 2, 7}, seed), widths, widths, {0, 1, 32}}, seed)) {
    texts.push_back(
        text_of(ConcatShape{row[0], {row.begin() + 1, row.end() - (row[3] == 0 ? 1 : 0)}}));
  }
  return texts;
}

std::vector<Edge> further_concat_edges(std::uint64_t seed) {
  std::vector<Edge> edges = long_axes(Concat::op(), {"1x2:1x3"}, seed);
  for (const Index count : {Index{17}, Index{33}, Index{kMostInputs}}) {
    ConcatShape shape{3, {}};
    for (Index i = 0; i < count; ++i) shape.widths.push_back(Random(seed).between(i, 1, 9));
    edges.push_back({text_of(shape)});
  }
  edges.push_back({"515x259:515x517", true});
  return edges;
}

}  // namespace

const Op& Permute::op() {
  static constexpr Op kOp{"permute", parse_permute, permute_edges, 1, {}, further_permute_edges};
  return kOp;
}

const Op& Concat::op() {
  static constexpr Op kOp{"concat", parse_concat, concat_edges, 1, {}, further_concat_edges};
  return kOp;
}

std::vector<Loop> loops_of(const PermuteShape& shape) {
  std::vector<Loop> loops(shape.order.size());
  for (Index dim = std::ssize(loops) - 1, step = 1; dim >= 0; step *= loops[dim--].count) {
    const Index source = shape.order[dim];
    loops[dim] = {shape.sizes[source], {product(std::span(shape.sizes).subspan(source + 1)), step}};
  }
  return fused(loops);
}

}  // namespace kg
