#include "kernels/core/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <fstream>
#include <iterator>
#include <regex>
#include <sstream>
#include <stdexcept>

#include <kernelgate/error.h>
#include <kernelgate/hash.h>

namespace kg {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr Index kLongestHeader = 4096;

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : path_(path), file_(path, std::ios::binary) {
    std::error_code error;
    left_ = static_cast<Index>(std::filesystem::file_size(path, error));
    if (error || !file_) refuse("cannot read it: " + (error ? error.message() : "no permission"));
    if (left_ == 0) refuse("the file is empty");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", path_.string(), cause));
  }

  std::string take(Index bytes) {
    if (bytes > left_) refuse("the file is truncated");
    std::string data(bytes, '\0');
    if (!file_.read(data.data(), bytes)) refuse("cannot read it");
    left_ -= bytes;
    return data;
  }

  // All that is left, which must be exactly these elements.
  std::string elements(const std::vector<Index>& dims, Index width) {
    const Index bytes = product(dims) * width;
    if (bytes != left_) {
      refuse(fmt::format("{} bytes of data, but the shape [{}] needs {}", left_,
                         fmt::join(dims, ", "), bytes));
    }
    return take(bytes);
  }

 private:
  std::filesystem::path path_;
  std::ifstream file_;
  Index left_ = 0;
};

template <class T>
std::vector<double> widen_as(const std::string& data) {
  std::vector<T> typed(data.size() / sizeof(T));
  std::ranges::copy(data, reinterpret_cast<char*>(typed.data()));
  return {typed.begin(), typed.end()};
}

// `type` is as in "f4".
Array typed_values(const std::string& data, const std::string& type, const Reader& reader) {
  static const std::map<std::string, Format> kFormats{
      {"f8", f64},
      {"f4", f32},
      {"f2", f16},
      {"i4", s32},
      {"i1", s8},
      {"u1", u8},
      // NumPy has no bfloat16, so that of ml_dtypes and JAX is saved as two raw bytes.
      {"V2", bf16}};
  if (kFormats.contains(type)) return {kFormats.at(type), {}, widen(data, kFormats.at(type))};
  if (type[0] == 'i' || type[0] == 'u' || type == "b1")
    return {s32, {}, widen_integers(data, type[1] - '0', type[0] == 'i')};
  reader.refuse(fmt::format("there is no element type {}: save it as float32", type));
}

std::vector<double> from_column_major(const Array& array) {
  std::vector<double> values(array.values.size());
  for (Index stored = 0; stored < std::ssize(values); ++stored) {
    Index position = 0;
    Index rest = stored;
    for (const Index size : array.dims) {
      position = position * size + rest % size;
      rest /= size;
    }
    values[position] = array.values[stored];
  }
  return values;
}

}  // namespace

std::vector<double> widen(const std::string& data, Format format) {
  std::vector<double> values(data.size() / traits(format).bytes);
  decode(format, data.data(), std::ssize(values), values.data());
  return values;
}

std::vector<double> widen_integers(const std::string& data, Index bytes, bool is_signed) {
  if (bytes == 1) return widen(data, is_signed ? s8 : u8);
  if (bytes == 2) return is_signed ? widen_as<std::int16_t>(data) : widen_as<std::uint16_t>(data);
  if (bytes == 4) return is_signed ? widen(data, s32) : widen_as<std::uint32_t>(data);
  return is_signed ? widen_as<std::int64_t>(data) : widen_as<std::uint64_t>(data);
}

Array read_npy(const std::filesystem::path& path, bool takes_booleans) {
  Reader reader(path);
  const std::string start = reader.take(std::ssize(kMagic) + 2);
  if (start.starts_with("PK"))
    reader.refuse("only the kernelgate command reads an archive, and by the ending .npz");
  if (!start.starts_with(kMagic)) reader.refuse("not a .npy file");
  const std::string digits = reader.take(start[kMagic.size()] == 1 ? 2 : 4);
  Index length = 0;
  for (std::size_t i = 0; i < digits.size(); ++i)
    length += Index{static_cast<unsigned char>(digits[i])} << (8 * i);
  if (length > kLongestHeader)
    reader.refuse(fmt::format("a header has at most {} bytes", kLongestHeader));
  const std::string header = reader.take(length);
  const auto field = [&](const char* key, const char* value, const char* expected) {
    std::smatch match;
    if (!std::regex_search(header, match,
                           std::regex(fmt::format(R"(['"]{}['"] *: *{})", key, value)))) {
      reader.refuse(fmt::format("'{}' must be {}", key, expected));
    }
    return match.str(1);
  };
  const std::string type =
      field("descr", R"(['"]([<>|=][fiubV][1248])['"])", "a float or integer type");
  std::string shape = field("shape", R"(\(((?: *\d{1,9} *(?:,|(?=\))))*) *\))", "a tuple of sizes");
  std::ranges::replace(shape, ',', ' ');
  std::istringstream sizes(shape);
  std::vector<Index> dims{std::istream_iterator<Index>(sizes), {}};
  if (dims.empty()) dims = {1};

  if (type[1] == 'b' && !takes_booleans)
    reader.refuse(
        "it holds booleans, and an op takes numbers: a mask is added to the scores, as 0 and -inf");
  const Index width = type[2] - '0';
  std::string data = reader.elements(dims, width);
  for (auto at = data.begin(); type[0] == '>' && at != data.end(); at += width)
    std::reverse(at, at + width);
  Array array = typed_values(data, type.substr(1), reader);
  array.dims = std::move(dims);
  if (field("fortran_order", "(True|False)", "True or False") == "True")
    array.values = from_column_major(array);
  return array;
}

Array read_raw(const std::filesystem::path& path, Format format, std::vector<Index> dims) {
  std::vector<double> values = widen(Reader(path).elements(dims, traits(format).bytes), format);
  return {format, std::move(dims), std::move(values)};
}

void write_npy(const std::filesystem::path& path, TensorView tensor, std::span<const Index> dims) {
  Tensor widened;
  if (tensor.format == bf16) {
    widened = Tensor::generate(f32, tensor.size, [&](Index i) { return tensor[i]; });
    tensor = widened.view();
  }
  const char kind = !is_integer(tensor.format) ? 'f' : tensor.format == u8 ? 'u' : 'i';
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                   kind, traits(tensor.format).bytes, fmt::join(dims, ", "));
  // With the ten bytes before it and its newline, the header fills a multiple of 64.
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
  std::ofstream file(path, std::ios::binary);
  file << kMagic << '\1' << '\0' << static_cast<char>(header.size() % 256)
       << static_cast<char>(header.size() / 256) << header;
  file.write(reinterpret_cast<const char*>(tensor.data), std::ssize(tensor.bytes()));
  if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
}

void dump_npy(const std::filesystem::path& path, TensorView tensor, std::span<const Index> dims) {
  const std::filesystem::path list = path.parent_path() / ".kernelgate-dump";
  const auto entry = [&] {
    std::ifstream file(path, std::ios::binary);
    const std::string contents(std::istreambuf_iterator<char>(file), {});
    return fmt::format("{} {}", to_hex(hash(contents)), path.filename().string());
  };
  if (std::filesystem::exists(path)) {
    const std::string present = entry();
    bool is_listed = false;
    std::ifstream entries(list);
    for (std::string line; std::getline(entries, line);) is_listed |= line == present;
    if (!is_listed) {
      throw InputError(path.string() +
                       " is not from an earlier dump, and would be replaced: name another folder");
    }
  }
  write_npy(path, tensor, dims);
  std::ofstream(list, std::ios::app) << entry() << '\n';
}

}  // namespace kg
