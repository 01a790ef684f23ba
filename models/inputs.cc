#include "models/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <kernelgate/descriptor.h>

#include "kernels/core/npy.h"
#include "models/naming.h"
#include "models/onnx_file.h"

namespace kg::model {
namespace {

std::string shape_text(const std::vector<Extent>& shape, const Sizes& sizes) {
  std::vector<std::string> parts;
  parts.reserve(shape.size());
  for (const Extent& extent : shape) {
    parts.push_back(extent.name.empty() ? std::to_string(extent.size)
                    : sizes.contains(extent.name)
                        ? fmt::format("{}={}", extent.name, sizes.at(extent.name))
                        : extent.name);
  }
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

// Learns the named sizes that it meets first.
void match_shape(const std::vector<Extent>& shape, Value& value, Sizes& sizes) {
  if (shape.empty() && value.dims == Dims{1}) value.dims.clear();
  const std::string wanted = shape_text(shape, sizes);
  const auto fits = [&](const Extent& extent, Index size) {
    return size ==
           (extent.name.empty() ? extent.size : sizes.emplace(extent.name, size).first->second);
  };
  if (!std::ranges::equal(shape, value.dims, fits))
    throw InputError(
        fmt::format("it must have the shape {}, not {}", wanted, dims_text(value.dims)));
}

Value conformed(const Port& port, Value value, Sizes& sizes) {
  if (port.shape) match_shape(*port.shape, value, sizes);
  for (double& element : value.values) {
    const double held = cast_to(port.type, element);
    if (!is_float(port.type) && held != element)
      throw InputError(
          fmt::format("it is {}, which cannot hold {}", traits(port.type).name, element));
    element = held;
  }
  value.type = port.type;
  return value;
}

// The rows of the smallest table in which the input is looked up; 0 if there is none.
Index table_rows(const Graph& graph, const std::string& input) {
  std::set<std::string> copies{input};
  Index rows = 0;
  for (const Node& node : graph.nodes) {
    if (node.op == "Gather" && copies.contains(node.inputs[1]) &&
        graph.constants.contains(node.inputs[0])) {
      const Value& table = *graph.constants.at(node.inputs[0]);
      const auto axis = node.attributes.find("axis");
      const Index size = table.dims[table.axis(
          axis == node.attributes.end() ? 0
                                        : Value{.values = axis->second.numbers}.integers().at(0))];
      rows = rows == 0 ? size : std::min(rows, size);
    } else if ((node.op == "Cast" || node.op == "Reshape" || node.op == "Identity") &&
               copies.contains(node.inputs[0])) {
      copies.insert(node.outputs[0]);
    }
  }
  return rows;
}

// Integers that are no indices are most often masks, which ones leave open.
Value seeded(const Graph& graph, const Port& port, const Sizes& sizes, const Random& random) {
  if (!port.shape) throw InputError("it has no declared shape, so give it with --input");
  Value value{port.type};
  for (const Extent& extent : *port.shape)
    value.dims.push_back(extent.name.empty() ? extent.size : sizes.at(extent.name));
  value.values.assign(count_of(value.dims), 1);
  const Index rows = table_rows(graph, port.name);
  if (!is_float(port.type) && !is_byte(port.type) && rows == 0) return value;
  for (Index i = 0; i < value.size(); ++i) {
    value.values[i] = cast_to(
        port.type, is_float(port.type)
                       ? random.normal(i)
                       : static_cast<double>(random.between(i, 0, rows > 0 ? rows - 1 : 255)));
  }
  return value;
}

void check_sizes(const Graph& graph, const Sizes& sizes, bool needs_all) {
  std::set<std::string> names;
  for (const Port& port : graph.inputs) {
    for (const Extent& extent : port.shape.value_or(std::vector<Extent>()))
      names.insert(extent.name);
  }
  names.erase("");
  for (const auto& [name, size] : sizes) {
    if (names.contains(name)) continue;
    throw InputError(fmt::format("{}: no input has the dimension '{}'; the named ones are: {}",
                                 graph.source, name, fmt::join(names, ", ")));
  }
  std::erase_if(names, [&](const std::string& name) { return sizes.contains(name); });
  if (needs_all && !names.empty())
    throw InputError(fmt::format("{}: its shapes are dynamic: give --dim {}=N", graph.source,
                                 fmt::join(names, "=N --dim ")));
}

}  // namespace

Sizes parse_sizes(const std::vector<std::string>& texts) {
  Sizes sizes;
  for (const std::string& text : texts) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos)
      throw InputError(fmt::format("--dim reads NAME=N, not '{}'", text));
    sizes[text.substr(0, equals)] =
        parse_integer(std::string_view(text).substr(equals + 1), "--dim " + text, 0);
  }
  return sizes;
}

Tensors read_inputs(const Graph& graph, const std::vector<std::string>& texts) {
  Tensors inputs;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos && graph.inputs.size() != 1)
      throw InputError(fmt::format("--input reads NAME=FILE, not '{}'", text));
    const std::string name =
        equals == std::string::npos ? graph.inputs[0].name : text.substr(0, equals);
    const std::filesystem::path path = text.substr(equals + 1);
    Value value;
    if (lower_case(path.extension().string()) == ".pb") {
      value = read_tensor(path);
    } else {
      Array array = read_npy(path);
      value = {Type::f64, std::move(array.dims), std::move(array.values)};
    }
    if (!inputs.emplace(name, std::make_shared<Value>(std::move(value))).second)
      throw InputError(fmt::format("--input gives '{}' twice", name));
  }
  return inputs;
}

Tensors complete_inputs(const Graph& graph, const Tensors& given, Sizes sizes, std::uint64_t seed) {
  std::vector<std::string> names(graph.inputs.size());
  std::ranges::transform(graph.inputs, names.begin(), &Port::name);
  for (const auto& [name, value] : given) {
    if (std::ranges::count(names, name) == 0)
      throw InputError(fmt::format("{}: it has no input '{}', only {}", graph.source, name,
                                   fmt::join(names, ", ")));
  }
  check_sizes(graph, sizes, given.empty());
  Tensors inputs;
  for (const Port& port : graph.inputs) {
    inputs[port.name] =
        std::make_shared<Value>(naming(fmt::format("{}: input '{}'", graph.source, port.name), [&] {
          if (given.empty()) return seeded(graph, port, sizes, Random(seed).fork(port.name));
          if (!given.contains(port.name))
            throw InputError("it is missing; give every input, or none to have them seeded");
          return conformed(port, *given.at(port.name), sizes);
        }));
  }
  return inputs;
}

}  // namespace kg::model
