#include "models/onnx_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/util/json_util.h>
#include <onnx/defs/parser.h>
#include <onnx/defs/schema.h>
#include <onnx/inliner/inliner.h>

#include <fstream>

#include <kernelgate/descriptor.h>

#include "models/naming.h"
#include "models/onnx_tensor.h"
#include "models/ops/table.h"

namespace kg::model {
namespace {

constexpr std::uintmax_t kLargestBinary = (std::uintmax_t{1} << 31U) - 1, kLargestText = 1U << 28U;
constexpr int kDeepestText = 100;
constexpr int kMostNodes = 1'000'000;

// The library's messages can run over many lines.
std::string one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text.substr(0, 400);
}

std::string contents_of(const std::filesystem::path& path, std::uintmax_t most) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError("cannot read it: " + error.message());
  if (size > most)
    throw InputError(fmt::format("it is past the limit of {} MiB", (most + 1) >> 20U));
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
    throw InputError("cannot read it");
  return bytes;
}

onnx::ModelProto from_binary(const std::string& bytes) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes)) throw InputError("not an ONNX model, or truncated");
  return model;
}

onnx::ModelProto from_text(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.contains('\0')) throw InputError("not UTF-8 text");
  std::ranges::replace(text, '\r', text.contains('\n') ? ' ' : '\n');
  int depth = 0;
  for (const char letter : text) {
    depth = std::max(
        depth + int{letter == '{' || letter == '('} - int{letter == '}' || letter == ')'}, 0);
    if (depth > kDeepestText)
      throw InputError(fmt::format("it nests deeper than {}", kDeepestText));
  }
  onnx::ModelProto model;
  if (text.find_first_not_of(" \t\n") == text.find('{') && text.contains('{')) {
    const auto status = google::protobuf::util::JsonStringToMessage(text, &model);
    if (!status.ok()) throw InputError(one_line(std::string(status.message())));
  } else if (const auto status = onnx::OnnxParser::Parse(model, text.c_str()); !status.IsOK()) {
    throw InputError(one_line(status.ErrorMessage()));
  }
  return model;
}

Attribute attribute_of(const onnx::AttributeProto& proto, const std::filesystem::path& folder) {
  Attribute attribute{{proto.floats().begin(), proto.floats().end()}, proto.s()};
  for (const auto number : proto.ints()) attribute.numbers.push_back(static_cast<double>(number));
  if (proto.type() == onnx::AttributeProto::FLOAT) attribute.numbers = {proto.f()};
  if (proto.type() == onnx::AttributeProto::INT)
    attribute.numbers = {static_cast<double>(proto.i())};
  if (proto.has_t()) attribute.tensor = std::make_shared<Value>(value_of(proto.t(), folder));
  return attribute;
}

Port port_of(const onnx::ValueInfoProto& proto) {
  if (!proto.type().has_tensor_type()) throw Unsupported("only tensors are supported");
  const auto& tensor = proto.type().tensor_type();
  Port port{proto.name(), type_numbered(tensor.elem_type())};
  if (!tensor.has_shape()) return port;
  auto& shape = port.shape.emplace();
  for (const auto& dim : tensor.shape().dim()) {
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? Extent{dim.dim_value()}
                    : !dim.dim_param().empty()
                        ? Extent{.name = dim.dim_param()}
                        : Extent{.name = fmt::format("{}.{}", port.name, shape.size())});
  }
  return port;
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::vector<std::string> node_names(const onnx::GraphProto& graph) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const auto& node : graph.node()) {
    std::string name = !node.name().empty() || node.output().empty() ? node.name() : node.output(0);
    while (!taken.insert(name).second) name += fmt::format("#{}", names.size());
    names.push_back(name);
  }
  return names;
}

void require_known_ops(const onnx::GraphProto& graph, const std::vector<std::string>& names) {
  std::map<std::string, std::string> unknown;
  for (int i = 0; i < graph.node_size(); ++i) {
    const auto& node = graph.node(i);
    const std::string op = (is_standard(node.domain()) ? "" : node.domain() + ".") + node.op_type();
    if (!op_table().contains(op)) unknown.emplace(op, fmt::format("{} (node '{}')", op, names[i]));
  }
  if (!unknown.empty())
    throw Unsupported(
        fmt::format("unknown ops: {}", fmt::join(unknown | std::views::values, ", ")));
}

Node node_of(const onnx::NodeProto& proto, const std::string& name, int opset,
             const std::filesystem::path& folder) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(proto.op_type(), opset);
  if (schema == nullptr)
    throw InputError(fmt::format("opset {} has no {}", opset, proto.op_type()));
  try {
    schema->Verify(proto);
  } catch (const std::exception& error) {
    throw InputError(one_line(error.what()));
  }
  Node node{.name = name,
            .op = proto.op_type(),
            .inputs = {proto.input().begin(), proto.input().end()},
            .outputs = {proto.output().begin(), proto.output().end()},
            .opset = opset};
  for (const auto& attribute : proto.attribute())
    node.attributes[attribute.name()] = attribute_of(attribute, folder);
  return node;
}

Graph graph_of(onnx::ModelProto model, const std::filesystem::path& path) {
  if (!model.has_graph() || model.opset_import().empty())
    throw InputError("it has no graph or no opset, so it is truncated or not a model");
  if (!model.functions().empty()) onnx::inliner::InlineLocalFunctions(model);
  const onnx::GraphProto& proto = model.graph();
  if (proto.node_size() > kMostNodes) throw InputError("it has more than a million nodes");
  if (proto.output().empty()) throw InputError("its graph has no output");
  if (!proto.sparse_initializer().empty()) throw Unsupported("sparse tensors are not supported");
  const std::vector<std::string> names = node_names(proto);
  require_known_ops(proto, names);

  int opset = 0;
  for (const auto& set : model.opset_import()) {
    if (is_standard(set.domain()))
      opset = static_cast<int>(std::clamp<Index>(set.version(), 0, 9999));
  }
  const int newest = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
  if (opset > newest) throw Unsupported(fmt::format("opset {} is newer than {}", opset, newest));

  Graph graph{path.string()};
  for (const auto& tensor : proto.initializer()) {
    graph.constants[tensor.name()] = std::make_shared<Value>(naming(
        "tensor '" + tensor.name() + "'", [&] { return value_of(tensor, path.parent_path()); }));
  }
  for (const auto& input : proto.input()) {
    if (graph.constants.contains(input.name())) continue;
    graph.inputs.push_back(naming("input '" + input.name() + "'", [&] { return port_of(input); }));
  }
  for (const auto& output : proto.output()) graph.outputs.push_back(output.name());
  for (int i = 0; i < proto.node_size(); ++i) {
    graph.nodes.push_back(naming("node '" + names[i] + "'", [&] {
      return node_of(proto.node(i), names[i], opset, path.parent_path());
    }));
  }
  return graph;
}

template <class Read>
Graph load(const std::filesystem::path& path, Read read) {
  Graph graph = naming(path.string(), [&] {
    try {
      return graph_of(read(), path);
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      throw InputError(one_line(error.what()));
    }
  });
  sort_nodes(graph);
  return graph;
}

bool is_text(const std::filesystem::path& path) {
  return std::set<std::string>{".onnxtxt", ".onnxtext", ".txt", ".json"}.contains(
      lower_case(path.extension().string()));
}

}  // namespace

bool is_model_file(const std::filesystem::path& path) {
  return is_text(path) || lower_case(path.extension().string()) == ".onnx";
}

Graph read_model(const std::filesystem::path& path) {
  return load(path, [&] {
    return is_text(path) ? from_text(contents_of(path, kLargestText))
                         : from_binary(contents_of(path, kLargestBinary));
  });
}

Graph parse_model(const std::string& text) {
  return load("the network", [&] { return from_binary(from_text(text).SerializeAsString()); });
}

Value read_tensor(const std::filesystem::path& path) {
  return naming(path.string(), [&] {
    onnx::TensorProto tensor;
    if (!tensor.ParseFromString(contents_of(path, kLargestBinary)) || !tensor.has_data_type())
      throw InputError("not an ONNX tensor, or truncated");
    return value_of(tensor, path.parent_path());
  });
}

}  // namespace kg::model
