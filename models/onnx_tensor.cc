#include "models/onnx_tensor.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <charconv>
#include <fstream>
#include <map>

#include "kernels/core/npy.h"

namespace kg::model {
namespace {

Index byte_count(const std::string& text, const char* what) {
  Index number = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0)
    throw InputError(fmt::format("its external {} '{:.40}' is not a count of bytes", what, text));
  return number;
}

std::string external_bytes(const onnx::TensorProto& tensor, const std::filesystem::path& folder,
                           Index bytes) {
  std::map<std::string, std::string> fields{{"offset", "0"}, {"length", std::to_string(bytes)}};
  for (const auto& field : tensor.external_data()) fields[field.key()] = field.value();
  const std::string& location = fields["location"];
  // With links resolved, so that a model cannot make us read any other file.
  std::error_code error;
  const auto root = std::filesystem::weakly_canonical(folder.empty() ? "." : folder, error);
  const auto path = std::filesystem::weakly_canonical(root / location, error);
  if (!error && (std::filesystem::path(location).is_absolute() ||
                 std::ranges::mismatch(root, path).in1 != root.end())) {
    throw InputError(fmt::format("its external data '{}' is outside the model's folder", location));
  }
  const auto size = static_cast<Index>(std::filesystem::file_size(path, error));
  if (error)
    throw InputError(
        fmt::format("cannot read its external data '{}': {}", location, error.message()));
  const Index offset = byte_count(fields["offset"], "offset");
  if (byte_count(fields["length"], "length") != bytes)
    throw InputError(fmt::format("its external length is not the {} bytes of its shape", bytes));
  std::string data(offset <= size - bytes ? bytes : 0, '\0');
  if (std::ssize(data) != bytes ||
      !std::ifstream(path, std::ios::binary).seekg(offset).read(data.data(), bytes))
    throw InputError(fmt::format("its external data '{}' is truncated", location));
  return data;
}

std::vector<double> from_bytes(const std::string& data, Type type) {
  const TypeTraits& of = traits(type);
  if (std::ssize(data) % of.bytes != 0) throw InputError("its data end within an element");
  return is_float(type) ? widen(data, of.format) : widen_integers(data, of.bytes, of.lowest < 0);
}

std::vector<double> from_fields(const onnx::TensorProto& tensor, Type type) {
  const auto all = [](const auto& field) {
    return std::vector<double>(field.begin(), field.end());
  };
  if (type == Type::f32) return all(tensor.float_data());
  if (type == Type::f64) return all(tensor.double_data());
  if (type == Type::s64) return all(tensor.int64_data());
  if (type == Type::u32 || type == Type::u64) return all(tensor.uint64_data());
  if (!is_float(type)) {
    std::vector<double> values = all(tensor.int32_data());
    for (double& value : values) value = cast_to(type, value);
    return values;
  }
  const std::vector<std::uint16_t> bits(tensor.int32_data().begin(), tensor.int32_data().end());
  return widen({reinterpret_cast<const char*>(bits.data()), 2 * bits.size()}, traits(type).format);
}

}  // namespace

Value value_of(const onnx::TensorProto& tensor, const std::filesystem::path& folder) {
  Value value{type_numbered(tensor.data_type()), {tensor.dims().begin(), tensor.dims().end()}};
  const Index count = count_of(value.dims);
  value.values =
      tensor.data_location() == onnx::TensorProto::EXTERNAL
          ? from_bytes(external_bytes(tensor, folder, count * traits(value.type).bytes), value.type)
      : tensor.has_raw_data() ? from_bytes(tensor.raw_data(), value.type)
                              : from_fields(tensor, value.type);
  if (value.size() != count) {
    throw InputError(fmt::format("it has {} elements, but its shape {} needs {}", value.size(),
                                 dims_text(value.dims), count));
  }
  return value;
}

}  // namespace kg::model
