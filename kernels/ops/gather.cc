#include <kernelgate/ops/gather.h>

#include <fmt/format.h>

#include <kernelgate/draw.h>
#include <kernelgate/error.h>
#include <kernelgate/sweep.h>

#include "kernels/probes/magnitudes.h"
#include "kernels/probes/names.h"
#include "kernels/sweep/size_search.h"

namespace kg {
namespace {

enum GatherInput : std::uint8_t { kTable, kIndices };

std::string text_of(std::span<const Index> sizes) {
  return fmt::format("{}x{}:{}", sizes[0], sizes[1], sizes[2]);
}

class GatherProblem final : public Problem {
 public:
  explicit GatherProblem(const GatherShape& shape) : shape_(shape) {}

  std::string text() const override { return text_of(values_of(sizes())); }
  const void* shape() const override { return &shape_; }
  Features features() const override { return {}; }
  double operations() const override { return static_cast<double>(shape_.count * shape_.columns); }
  double scratch_elements() const override { return operations(); }

  Signature signature(const Numerics& numerics) const override {
    const Operand table{.name = "table",
                        .format = numerics.weights,
                        .dims = {shape_.rows, shape_.columns},
                        .role = Operand::Role::constant,
                        .blocks = numerics.weight_blocks};
    const Operand indices{.name = "indices",
                          .format = s32,
                          .dims = {shape_.count},
                          .role = Operand::Role::index,
                          .index_end = shape_.rows};
    return {{table, indices}, {"y", numerics.output, {shape_.count, shape_.columns}}};
  }

  std::vector<Probe> probes(const Numerics& numerics) const override {
    std::vector<Probe> probes{{kNormalProbe, true}};
    // They show a kernel that selects by multiplying with zeros and ones.
    if (numerics.weight_blocks == nullptr && !numerics.arithmetic.non_finite_unspecified)
      probes.push_back({kNonFiniteProbe});
    if (numerics.weight_blocks != nullptr && !numerics.arithmetic.flush_to_zero)
      probes.push_back({kTinyProbe});
    if (numerics.weight_blocks == nullptr) probes.push_back(magnitudes_probe());
    return probes;
  }

  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const override {
    constexpr double kNonFiniteShare = 0.05;
    const double share = probe.name == kNonFiniteProbe ? kNonFiniteShare : 0;
    const Draw draw{signature(numerics), numerics, probe.name, round, random};
    double scale = probe.name == kTinyProbe ? kTinyBlockWeights : 1;
    if (probe.name == kMagnitudesProbe) scale = draw.magnitude(kTable);
    Inputs inputs;
    inputs.tensors.push_back(draw.reals(kTable, [share, scale](const Random& stream, Index i) {
      return stream.uniform(~i) < share ? kNonFinite.at(stream.between(i, 0, 2))
                                        : scale * stream.normal(i);
    }));
    inputs.tensors.push_back(draw.indices(kIndices));
    return inputs;
  }

  Expectation reference(const Probe&, const Inputs& inputs,
                        const Numerics& numerics) const override {
    const Index columns = shape_.columns;
    Expectation expected;
    expected.values.resize(shape_.count * columns);
    for (Index i = 0; i < shape_.count; ++i) {
      const auto row = static_cast<Index>(inputs.tensors[kIndices][i]);
      inputs.tensors[kTable].view().read(row * columns, columns, &expected.values[i * columns]);
    }
    if (numerics.weight_blocks == nullptr) {
      for (double& value : expected.values) value = round_to(numerics.output, value);
      return expected;
    }
    // A kernel decodes blocks in its own order, so it may round otherwise than the decoder did.
    for (const double value : expected.values)
      expected.sigmas.push_back(
          static_cast<float>(unit_roundoff(numerics.arithmetic.accumulator) * std::abs(value)));
    return expected;
  }

  std::vector<std::string> simpler() const override {
    return smaller_shapes(values_of(sizes()), text_of);
  }
  std::vector<NamedSize> sizes() const override {
    return {{"rows", shape_.rows, kLongerAxis},
            {"columns", shape_.columns, kLongAxis},
            {"count", shape_.count, kLongerAxis}};
  }
  std::string resized(std::span<const Index> values) const override { return text_of(values); }

 private:
  GatherShape shape_;
};

std::unique_ptr<Problem> parse(Descriptor& descriptor, Index batch) {
  const auto parts = split(descriptor.body(), ':');
  const std::vector<Index> table = parse_sizes(parts.front(), "each size");
  if (parts.size() != 2 || table.size() != 2)
    throw InputError("a shape reads ROWSxCOLUMNS:COUNT, such as 32000x4096:128");
  const Index count = parse_integer(parts.back(), "the number of indices");
  const GatherShape shape{table[0], table[1], batch != 0 ? batch : count};
  // Both refuse an overflow.
  product(table);
  product(std::array{shape.count, shape.columns});
  return std::make_unique<GatherProblem>(shape);
}

std::vector<std::string> edges(std::uint64_t seed) {
  // More rows than 8 and 16 bits can index, and more indices than a grid's second axis has blocks.
  std::vector<std::string> texts{"300x3:64", "70000x2:64", "3x1:65537", "2x65537:3"};
  // Rows of whole blocks.
  texts.insert(texts.end(), {"70000x32:64", "300x256:64", "5x32:1", "5x96:17", "3x768:9"});
  for (Index columns = 1; columns <= 70; ++columns)
    texts.push_back(text_of(Levels{11, columns, 9}));
  for (const Levels& sizes :
       pairwise({varied({1, 2, 7, 129}, seed), varied({1, 8, 33, 256, 1025}, seed),
                 varied({1, 2, 3, 8, 17, 65}, seed)},
                seed)) {
    texts.push_back(text_of(sizes));
  }
  return texts;
}

std::vector<Edge> further_edges(std::uint64_t seed) {
  return long_axes(Gather::op(), {"3x2:5"}, seed);
}

}  // namespace

const Op& Gather::op() {
  static constexpr Op kOp{"gather", parse, edges, 1, {}, further_edges};
  return kOp;
}

}  // namespace kg
