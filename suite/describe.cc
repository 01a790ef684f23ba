#include "suite/describe.h"

#include <map>

#include <kernelgate/error.h>

#include "accuracy/check/checker.h"
#include "kernels/core/stored_inputs.h"
#include "kernels/core/user_inputs.h"
#include "kernels/sweep/edge_sweep.h"
#include "suite/serve.h"

namespace kg {
namespace {

void add_costs(const Problem& problem, const AnyVariant& variant, ProblemInfo& info) {
  const Signature signature = problem.signature(variant.numerics);
  const auto stored = [&](const Operand& operand) {
    return static_cast<double>(Arrangement(operand, variant.layout).stored_bytes());
  };
  double inputs = 0;
  for (const Operand& operand : signature.inputs) inputs += stored(operand);
  // Inputs exist as drawn, as staged, as packed and, briefly, as other data.
  constexpr double kCopiesOfInputs = 4;
  constexpr double kBytesOfAnExpectedValue = sizeof(double) + sizeof(float);
  double memory = kCopiesOfInputs * inputs + sizeof(double) * problem.scratch_elements();
  double outputs = 0;
  double written = 0;
  for (const Operand& output : signature.outputs()) {
    const auto elements = static_cast<double>(output.size());
    const bool needs_a_dense_copy = !Arrangement(output, variant.layout).is_dense();
    outputs += stored(output);
    written += elements * static_cast<double>(traits(output.format).bytes);
    memory += (needs_a_dense_copy ? 2 : 1) * stored(output);
    if (output.size() <= kMostFullyCheckedOutputs) memory += kBytesOfAnExpectedValue * elements;
  }
  info.bytes.push_back(inputs + outputs);
  info.least.push_back({problem.least_operations(variant.numerics.arithmetic), written});
  info.memory.push_back(memory);
}

// As yet in no variant's sweep.
ProblemInfo describe_edge(const Problem& problem, const std::vector<AnyVariant>& variants) {
  ProblemInfo info{.text = problem.text(), .operations = problem.operations()};
  for (const AnyVariant& variant : variants) add_costs(problem, variant, info);
  info.least.clear();  // Edges are not timed, and this is most of the reply.
  info.declined.assign(variants.size(), "no");
  info.roles.resize(variants.size());
  return info;
}

}  // namespace

ProblemInfo describe(const ShapeText& shape, const std::vector<AnyVariant>& variants) {
  try {
    const auto problem = parse_problem(*variants.front().op, shape.text, shape.batch);
    const Descriptor descriptor(shape.text);
    ProblemInfo info{.text = problem->text(),
                     .name = descriptor.name(),
                     .uses = descriptor.uses(),
                     .operations = problem->operations()};
    for (const AnyVariant& variant : variants) {
      // If `rejects` throws, the problem is taken, and checking it reports that.
      std::string& reason = info.declined.emplace_back();
      failure_from([&] { reason = variant.declines(*problem); });
      add_costs(*problem, variant, info);
    }
    return info;
  } catch (const InputError& error) {
    return {.error = error.what()};
  }
}

void describe_data(const std::vector<AnyVariant>& variants, const std::vector<std::string>& tensors,
                   ProblemInfo& info) {
  if (!info.error.empty()) return;
  try {
    const auto problem = problem_with(*variants.front().op, info.text, tensors);
    // Refuses values that a block format cannot hold.
    for (std::size_t i = 0; i < variants.size(); ++i) {
      const Numerics& numerics = variants[i].numerics;
      if (numerics.weight_blocks != nullptr && info.declined[i].empty())
        ordinary_inputs(*problem, numerics, Random(0));
    }
    std::uint64_t digest = 0;
    for (const auto& values : ordinary_reals(*problem, Random(0)))
      digest = hash(std::as_bytes(std::span(values)), digest);
    info.data = to_hex(digest).substr(0, 8);
  } catch (const InputError& error) {
    info = {.error = error.what()};
  }
}

Reply describe_sweeps(const std::vector<AnyVariant>& variants, std::uint64_t seed,
                      const std::function<void()>& keep_alive) {
  std::vector<SweptShape> designed;
  try {
    designed = designed_sweep(*variants.front().op, seed);
  } catch (const InputError& error) {
    return {.problems = {{.error = error.what()}}};
  }
  Reply reply{.designed_shapes = std::ssize(designed)};
  // Designed shapes come first, and the others by their work and text, so that the order of a
  // variant's shapes does not depend on which other variants were asked for.
  std::map<std::string, std::size_t> places;
  for (const SweptShape& shape : designed) places.emplace(shape.problem->text(), places.size());
  std::map<std::tuple<std::size_t, double, std::string>, ProblemInfo> infos;
  for (std::size_t v = 0; v < variants.size(); ++v) {
    const VariantSweep sweep = fit_sweep(designed, variants[v], keep_alive);
    reply.sweep_gaps.push_back(sweep.gap);
    for (const auto& [problem, role] : sweep.shapes) {
      const std::string text = problem->text();
      const auto place = places.find(text);
      const auto [entry, is_new] = infos.try_emplace(
          {place != places.end() ? place->second : places.size(), problem->operations(), text});
      if (is_new) entry->second = describe_edge(*problem, variants);
      entry->second.declined[v].clear();
      entry->second.roles[v] = role;
    }
  }
  for (auto& [place, info] : infos) reply.problems.push_back(std::move(info));
  return reply;
}

}  // namespace kg
