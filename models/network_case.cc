#include <fmt/format.h>
#include <fmt/ranges.h>

#include <kernelgate/testing/case_spec.h>

#include "accuracy/harness/floating_point.h"
#include "models/expected.h"
#include "models/inputs.h"
#include "models/lockstep.h"
#include "models/naming.h"
#include "models/onnx_file.h"
#include "models/ops/layout.h"
#include "models/rewrite.h"

namespace kg {
namespace model {
namespace {

std::size_t position_of(const OperandKey& key, const std::vector<std::string>& names,
                        const char* kind) {
  const auto* name = std::get_if<std::string>(&key);
  const auto position = static_cast<std::size_t>(
      name ? std::ranges::find(names, *name) - names.begin() : std::get<int>(key));
  if (position < names.size()) return position;
  throw InputError(fmt::format("it has no {} {}, only {}", kind,
                               name ? *name : std::to_string(std::get<int>(key)),
                               fmt::join(names, ", ")));
}

// Bare literals take the type and shape that are wanted.
Value given_value(const Values& values, Type type, const std::optional<Dims>& dims) {
  const Format format = traits(type).format;
  Array array = values.array(format);
  if (array.format != f64 && array.format != format)
    throw InputError(fmt::format("it is {}, not {}", traits(type).name, name_of(array.format)));
  Value value{type, array.dims.empty() ? Dims{std::ssize(array.values)} : array.dims,
              std::move(array.values)};
  return reshaped(value, array.dims.empty() && dims ? *dims : value.dims);
}

std::optional<Dims> static_dims(const Port& port) {
  if (!port.shape || std::ranges::any_of(*port.shape, [](auto& extent) { return extent.size < 0; }))
    return {};
  Dims dims;
  for (const Extent& extent : *port.shape) dims.push_back(extent.size);
  return dims;
}

void require_scaling(const std::optional<QuantParams>& grid, const std::optional<Scaling>& stated) {
  if (!stated) return;
  if (!grid) throw InputError("the network gives it no scale");
  const auto in_f32 = [](double scale) { return round_to(f32, scale); };
  if (grid->zero == stated->zero_point &&
      std::ranges::equal(grid->scales, stated->scales, {}, in_f32, in_f32))
    return;
  throw InputError(fmt::format("it has scale {:g} and zero point {}, not {:g} and {}",
                               fmt::join(grid->scales, ", "), grid->zero,
                               fmt::join(stated->scales, ", "), stated->zero_point));
}

// In every quantized op, a tensor is followed by its scale and its zero point.
std::optional<QuantParams> grid_of_input(const Graph& graph, const Tensors& inputs,
                                         const std::string& name) {
  const auto known = [&](const Node& node, std::size_t i) -> Shared {
    if (i >= node.inputs.size()) return nullptr;
    const Tensors& home = inputs.contains(node.inputs[i]) ? inputs : graph.constants;
    return home.contains(node.inputs[i]) && home.at(node.inputs[i])->size() > 0
               ? home.at(node.inputs[i])
               : nullptr;
  };
  for (const Node& node : graph.nodes) {
    const auto at =
        static_cast<std::size_t>(std::ranges::find(node.inputs, name) - node.inputs.begin());
    if ((node.op != "DequantizeLinear" && !node.op.starts_with("QLinear")) || !known(node, at + 1))
      continue;
    return QuantParams{
        .scales = known(node, at + 1)->values,
        .zero = known(node, at + 2) ? static_cast<int>(known(node, at + 2)->values[0]) : 0};
  }
  return {};
}

Tensors inputs_of(const KernelCaseSpec& spec, const Graph& graph) {
  std::vector<std::string> names(graph.inputs.size());
  std::ranges::transform(graph.inputs, names.begin(), &Port::name);
  Tensors given;
  std::map<std::string, std::optional<Scaling>> scalings;
  for (const auto& input : spec.inputs) {
    const Port& port = graph.inputs[position_of(input.first, names, "input")];
    given[port.name] = std::make_shared<Value>(
        naming(port.name, [&] { return given_value(input.second, port.type, static_dims(port)); }));
    scalings[port.name] = input.second.scaling();
  }
  const Tensors inputs = complete_inputs(graph, given, {}, 0);
  for (const auto& entry : scalings)
    naming(entry.first,
           [&] { require_scaling(grid_of_input(graph, inputs, entry.first), entry.second); });
  return inputs;
}

// A variant's name also sets the precision.
Mode mode_of(const KernelCaseSpec& spec, const Backend& backend) {
  Mode mode{"", offers_of(backend, spec.backend)};
  if (spec.variant.empty()) return mode;
  std::erase_if(mode.available_variants,
                [&](const AvailableVariant* available) { return available->name != spec.variant; });
  if (mode.available_variants.empty())
    throw InputError(fmt::format("no variant that can run here is called '{}'", spec.variant));
  mode.precision = mode.available_variants.front()->numerics.precision();
  return mode;
}

// Without a tolerance, the expected values are held to the reference, and each kernel to its limit.
void check_outputs(const KernelCaseSpec& spec, const Graph& graph, const Evaluation& evaluation,
                   std::vector<std::string>& faults) {
  std::map<std::size_t, const Values*> latest;
  for (const auto& [key, values] : spec.outputs)
    latest[position_of(key, graph.outputs, "output")] = &values;
  const bool has_tolerance = spec.tolerance.index() != 0;
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const Value& exact = *evaluation.outputs[i];
    Tolerance tolerance = as_onnx_tests();
    if (const auto* rule = std::get_if<Tolerance>(&spec.tolerance)) tolerance = *rule;
    if (const auto* name = std::get_if<std::string>(&spec.tolerance))
      tolerance = tolerance_named(*name, traits(exact.type).format);
    const Value expected = naming(graph.outputs[i], [&] {
      if (!latest.contains(i)) return exact;
      require_scaling(exact.grid, latest[i]->scaling());
      return given_value(*latest[i], exact.type, exact.dims);
    });
    const std::string fault =
        difference(has_tolerance ? *evaluation.passes[0].outputs[i] : exact, expected, tolerance);
    if (!fault.empty()) faults.push_back(graph.outputs[i] + " " + fault);
  }
}

std::vector<std::string> faults_of(const KernelCaseSpec& spec) {
  if (spec.clamp || spec.output_scaling || !spec.other_variant.empty() || !spec.dump.empty())
    throw InputError("clamp, output_scaling, against and dump are for a single op");
  const Graph graph = rewritten(parse_model(spec.shape));
  const auto backend = local_backend();
  const Evaluation evaluation =
      run_in_lockstep(graph, inputs_of(spec, graph), *backend, {mode_of(spec, *backend)}, {});
  std::vector<std::string> faults;
  const std::vector<Layer>& layers = evaluation.passes[0].layers;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    for (const Failure& failure :
         std::span(layers[i].failures).first(layers[i].failures.empty() ? 0 : 1))
      faults.push_back(fmt::format("node '{}' on {}: {}", graph.nodes[i].name,
                                   layers[i].available->name, failure.message));
  }
  if (std::ranges::none_of(layers, [](const Layer& layer) { return layer.available != nullptr; }))
    faults.emplace_back("no node ran on a variant");
  check_outputs(spec, graph, evaluation, faults);
  return faults;
}

}  // namespace
}  // namespace model

std::string run_network_spec(const KernelCaseSpec& spec) {
  const StrictFloatingPoint strict;
  try {
    const std::vector<std::string> faults = model::faults_of(spec);
    return faults.empty() ? "" : fmt::format("{}\n", fmt::join(faults, "\n"));
  } catch (const std::exception& error) {
    return std::string(error.what()) + "\n";
  }
}

}  // namespace kg
