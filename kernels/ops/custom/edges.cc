// The edge sweep of a custom op.
#include <kernelgate/custom_op.h>
#include <kernelgate/sweep.h>

#include "kernels/ops/custom/attributes.h"
#include "kernels/ops/custom/limit.h"
#include "kernels/sweep/size_search.h"

namespace kg {
namespace {

// A probe runs the reference some twenty times, so edge shapes stay small.
constexpr double kMostEdgeElements = 1 << 15, kMostLongEdgeElements = 1 << 22;
constexpr double kMostLongEdgeOperations = 2e7;
constexpr Index kGuesses = 5000;
constexpr std::size_t kShapesPerAttributeRow = 12;

double elements_of(const OpDefinition& op, const Sizes& sizes) {
  const Signature signature = op.operands(sizes);
  double elements = 0;
  for (const auto& operands : {signature.inputs, signature.outputs()}) {
    for (const Operand& operand : operands) elements += static_cast<double>(operand.size());
  }
  return elements;
}

// Each becomes the nearest sizes for which the op is defined. All have the same attributes.
std::vector<Sizes> defined_near(const OpDefinition& op, std::vector<Sizes> shapes) {
  if (op.rejects == nullptr || shapes.empty()) return shapes;
  const auto with_values = [like = shapes.front()](const std::vector<Index>& values) {
    Sizes sizes(values);
    sizes.attributes = like.attributes;
    return sizes;
  };
  const Accepts is_defined = [&](const std::vector<Index>& values) {
    return op.rejects(with_values(values)) == nullptr;
  };
  std::vector<Index> start(rank_of(op), 1);
  for (Index i = 0; !is_defined(start); ++i) {
    if (i == kGuesses) return {};
    start = likely_sizes(named_sizes(op, shapes[i % std::ssize(shapes)]), Random(i));
  }
  for (Sizes& sizes : shapes) {
    if (is_defined(sizes)) continue;
    const std::vector<NamedSize> wanted = named_sizes(op, sizes);
    // Twice, since moving a later size can free an earlier one.
    sizes = with_values(
        nearest_accepted(wanted, nearest_accepted(wanted, start, is_defined), is_defined));
  }
  return shapes;
}

std::vector<Sizes> small_shapes(const OpDefinition& op, std::uint64_t seed) {
  const std::size_t rank = rank_of(op);
  std::vector<Sizes> shapes;
  for (Levels& row : pairwise(std::vector(rank, varied({1, 2, 3, 8, 9, 17, 32}, seed)), seed))
    shapes.push_back(with_defaults(op, std::move(row)));
  Levels lengths = varied(around_powers_of_two(64, 2048), seed);
  for (Index length = 1; length <= 40; ++length) lengths.push_back(length);
  for (std::size_t i = 0; i < rank; ++i) {
    for (const Index length : lengths) {
      Sizes& sizes = shapes.emplace_back(with_defaults(op, {}));
      for (std::size_t j = 0; j < rank; ++j)
        sizes.push_back(j == i ? length
                               : Random(seed).fork(length).between(static_cast<Index>(j), 2, 3));
    }
  }
  return shapes;
}

std::vector<std::string> affordable_texts(const OpDefinition& op, std::vector<Sizes> shapes) {
  std::vector<std::string> texts;
  for (const Sizes& sizes : defined_near(op, std::move(shapes))) {
    if (elements_of(op, sizes) <= kMostEdgeElements) texts.push_back(custom_text(op, sizes));
  }
  return texts;
}

// Rows of the positions of each attribute's values, in which every two meet.
std::vector<Levels> attribute_rows(const std::vector<AttributeValues>& attributes,
                                   std::uint64_t seed) {
  std::vector<Levels> factors{{0}};  // So that a single attribute has something to meet.
  for (const AttributeValues& attribute : attributes) {
    Levels& positions = factors.emplace_back();
    for (Index i = 0; i < std::ssize(attribute.values); ++i) positions.push_back(i);
  }
  return pairwise(factors, seed);
}

void add_attribute_edges(const OpDefinition& op, std::uint64_t seed, std::vector<Edge>& edges) {
  const std::vector<AttributeValues> attributes = attributes_of(op);
  const std::vector<Sizes> all = small_shapes(op, seed);
  for (const Levels& row : attribute_rows(attributes, seed)) {
    std::vector<Sizes> some;
    for (std::size_t i = 0; i < kShapesPerAttributeRow; ++i) {
      Sizes& sizes =
          some.emplace_back(all[Random(seed)
                                    .fork(std::ssize(edges))
                                    .between(static_cast<Index>(i), 0, std::ssize(all) - 1)]);
      for (std::size_t a = 0; a < attributes.size(); ++a)
        sizes.attributes[a].second = attributes[a].values[row[a + 1]];
    }
    for (std::string& text : affordable_texts(op, std::move(some)))
      edges.push_back({std::move(text)});
  }
}

// Small sizes, but for one. Nothing if the op has no such shape.
std::optional<Sizes> long_in(const OpDefinition& op, std::size_t axis, Index length) {
  Sizes wanted = with_defaults(op, std::vector<Index>(rank_of(op), 2));
  wanted[axis] = length;
  const std::vector<Sizes> found = defined_near(op, {wanted});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

// Where the op does not count its operations, many outputs that each depend on many inputs may mean
// a reference whose time grows with the square of this size.
bool takes_linear_time(const OpDefinition& op, std::size_t axis) {
  constexpr Index kTrialLength = 256;
  constexpr double kMostUsesOfAnElement = 16;
  const std::optional<Sizes> trial = long_in(op, axis, kTrialLength);
  if (!trial || elements_of(op, *trial) > kMostLongEdgeElements) return false;
  const Sizes& sizes = *trial;
  Descriptor descriptor(custom_text(op, sizes));
  const auto problem = parse_custom(op, descriptor, 0);
  Reals reals;
  for (const Tensor& tensor : problem->draw(problem->probes({}).front(), 0, {}, Random(0)).tensors)
    reals.push_back(tensor.view().values());
  const Signature operands = problem->signature({});
  const double uses = CustomLimit(op, sizes, operands).terms_of(reals).front() *
                      static_cast<double>(operands.output.size());
  return uses <= kMostUsesOfAnElement * elements_of(op, sizes);
}

void add_long_edges(const OpDefinition& op, std::uint64_t seed, std::vector<Edge>& edges) {
  for (std::size_t axis = 0; axis < rank_of(op); ++axis) {
    const auto sizes = long_in(op, axis, just_past(kLongAxis, Random(seed)));
    if (!sizes || elements_of(op, *sizes) > kMostLongEdgeElements) continue;
    const bool is_cheap = op.operations != nullptr
                              ? op.operations(*sizes) <= kMostLongEdgeOperations
                              : takes_linear_time(op, axis);
    if (is_cheap) edges.push_back({custom_text(op, *sizes), true});
  }
}

}  // namespace

std::vector<std::string> custom_edges(const OpDefinition& op, std::uint64_t seed) {
  return affordable_texts(op, small_shapes(op, seed));
}

std::vector<Edge> further_custom_edges(const OpDefinition& op, std::uint64_t seed) {
  std::vector<Edge> edges;
  add_attribute_edges(op, seed, edges);
  add_long_edges(op, seed, edges);
  return edges;
}

}  // namespace kg
