#include <kernelgate/ops/row_ops.h>

#include <fmt/format.h>

#include <kernelgate/error.h>
#include <kernelgate/sweep.h>

#include "kernels/core/user_inputs.h"
#include "kernels/rows/limit.h"
#include "kernels/rows/probes.h"

namespace kg {
namespace {

constexpr float kUsualEpsilon = 1e-5F;
constexpr Index kSampledRows = 64;

std::string text_of(const RowShape& shape) {
  const bool usual = shape.epsilon == 0 || shape.epsilon == kUsualEpsilon;
  return fmt::format("{}x{}{}", shape.rows, shape.columns,
                     usual ? "" : fmt::format(",eps={}", shape.epsilon));
}

class RowProblem final : public Problem {
 public:
  RowProblem(RowKind kind, const RowShape& shape) : kind_(kind), shape_(shape) {}

  std::string text() const override { return text_of(shape_); }
  const void* shape() const override { return &shape_; }
  Features features() const override { return {}; }
  double operations() const override {
    return (kind_ == RowKind::layer_norm ? 7
            : kind_ == RowKind::softmax  ? 5
                                         : 4) *
           static_cast<double>(shape_.rows * shape_.columns);
  }
  double scratch_elements() const override { return 8 * static_cast<double>(shape_.columns); }

  Signature signature(const Numerics& numerics) const override {
    const auto per_column = [&](const char* name, bool present) {
      return Operand{name, numerics.weights,
                     present ? std::vector{shape_.columns} : std::vector<Index>{},
                     Operand::Role::constant};
    };
    return with_operand_types({{{"x", numerics.input, {shape_.rows, shape_.columns}},
                                per_column("gamma", kind_ != RowKind::softmax),
                                per_column("beta", kind_ == RowKind::layer_norm)},
                               {"y", numerics.output, {shape_.rows, shape_.columns}}},
                              numerics);
  }

  std::vector<Probe> probes(const Numerics& numerics) const override {
    return row_probes(kind_, shape_, numerics);
  }
  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const override {
    return draw_rows(kind_, shape_, {signature(numerics), numerics, probe.name, round, random});
  }

  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const override {
    const auto [rows, columns, epsilon] = shape_;
    const std::vector<Index> sample = sampled_rows(probe);
    const bool sampled = !sample.empty();
    const Index count = sampled ? std::ssize(sample) : rows;
    const NormParameters norm{kind_ == RowKind::layer_norm, epsilon,
                              inputs.tensors[kGamma].view().values(),
                              inputs.tensors[kBeta].view().values()};
    Expectation expected;
    expected.outputs_per_sample = columns;
    expected.values.reserve(count * columns);
    expected.sigmas.reserve(count * columns);
    if (norm.centres && has_large_mean(probe)) expected.shift = RowShift{norm.gamma, {}};
    const Arithmetic arithmetic = arithmetic_for(probe, numerics);
    std::vector<double> x(columns);
    for (Index i = 0; i < count; ++i) {
      const Index row = sampled ? sample[i] : i;
      inputs.tensors[kRowInput].view().read(row * columns, columns, x.data());
      for (Index c = 0; sampled && c < columns; ++c)
        expected.positions.push_back(row * columns + c);
      if (kind_ == RowKind::softmax) {
        expect_softmax(x, arithmetic, expected);
      } else {
        expect_norm(x, norm, arithmetic, expected);
      }
    }
    return expected;
  }

  std::vector<std::string> simpler() const override {
    return smaller_shapes({shape_.rows, shape_.columns}, [&](const std::vector<Index>& sizes) {
      return text_of({sizes[0], sizes[1], shape_.epsilon});
    });
  }

  std::vector<NamedSize> sizes() const override {
    return {{"rows", shape_.rows, kLongestAxis}, {"columns", shape_.columns, kLongerAxis}};
  }
  std::string resized(std::span<const Index> values) const override {
    return text_of({values[0], values[1], shape_.epsilon});
  }

 private:
  // Empty for all.
  std::vector<Index> sampled_rows(const Probe& probe) const {
    const Index rows = shape_.rows;
    if (rows * shape_.columns <= kMostFullyCheckedOutputs)
      return probe.sampled ? sampled_positions(rows) : Levels();
    const Index count = std::clamp<Index>(kMostFullyCheckedOutputs / 8 / shape_.columns, 1,
                                          std::min(rows, kSampledRows));
    std::vector<Index> sample(count, rows - 1);
    for (Index i = 0; i < count - 1; ++i) sample[i] = (rows - 1) * i / (count - 1);
    return sample;
  }

  RowKind kind_;
  RowShape shape_;
};

// Kernels get that axis innermost, as images get their channels.
Index size_of_axis(Descriptor& descriptor, const std::vector<Index>& sizes) {
  const Index rank = std::ssize(sizes);
  const Index axis = parse_integer(descriptor.take_value("axis").value_or("-1"), "axis", -rank);
  if (axis >= rank) throw InputError(fmt::format("{} sizes have no axis {}", rank, axis));
  return sizes[(axis + rank) % rank];
}

std::unique_ptr<Problem> parse(RowKind kind, Descriptor& descriptor, Index batch) {
  std::vector<Index> sizes = parse_sizes(descriptor.body(), "each size");
  if (batch != 0 && sizes.size() > 2) sizes.front() = batch;
  const Index columns = kind == RowKind::softmax ? size_of_axis(descriptor, sizes) : sizes.back();
  RowShape shape{product(sizes) / columns, columns};
  if (shape.rows > kLargestSize) throw InputError(fmt::format("more than {} rows", kLargestSize));
  if (kind != RowKind::softmax) {
    const auto epsilon = descriptor.take_value("eps");
    shape.epsilon = epsilon ? parse_finite(*epsilon, "eps") : kUsualEpsilon;
    if (shape.epsilon < 1e-12F || shape.epsilon > 1) throw InputError("eps is from 1e-12 to 1");
  }
  return std::make_unique<RowProblem>(kind, shape);
}

std::vector<std::string> edges(RowKind kind, std::uint64_t seed) {
  std::vector<std::string> texts;
  const Random random(seed);
  for (Index columns = 1; columns <= 130; ++columns)
    texts.push_back(text_of({random.between(columns, 17, 40), columns}));
  for (const Levels& row : pairwise(
           {varied({1, 2, 3, 4, 5, 7, 8, 9}, seed), varied({1, 7, 16, 33, 100}, seed)}, seed)) {
    texts.push_back(text_of({row[0], row[1]}));
  }
  for (const Index columns : varied(around_powers_of_two(256, 16384), seed))
    texts.push_back(text_of({columns % 3 + 2, columns}));
  texts.push_back(text_of({65537, 2}));
  texts.push_back(text_of({2, 65537}));
  if (kind != RowKind::softmax) texts.insert(texts.end(), {"5x19,eps=1e-6", "5x70,eps=0.001"});
  return texts;
}

std::vector<Edge> further_edges(std::uint64_t seed) {
  std::vector<Edge> edges = long_axes(Softmax::op(), {"1x2"}, seed);
  for (const Levels& row : crossed({{1, 2, 3}, {1, 2, 3}}))
    edges.push_back({text_of({row[0], row[1]})});
  // The widths of real models, and one shape that is large both ways.
  for (const Index columns : {768, 1280, 3072, 5120}) edges.push_back({text_of({3, columns})});
  edges.push_back({"259x2053", true});
  return edges;
}

}  // namespace

template <RowKind kKind>
const Op& RowOp<kKind>::op() {
  static constexpr Op kOp{
      std::array{"softmax", "layer_norm", "rms_norm"}[static_cast<std::size_t>(kKind)],
      [](Descriptor& descriptor, Index batch) { return parse(kKind, descriptor, batch); },
      [](std::uint64_t seed) { return edges(kKind, seed); },
      1,
      {},
      further_edges};
  return kOp;
}

template struct RowOp<RowKind::softmax>;
template struct RowOp<RowKind::layer_norm>;
template struct RowOp<RowKind::rms_norm>;

}  // namespace kg
