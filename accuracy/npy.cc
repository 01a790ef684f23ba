#include "accuracy/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <stdexcept>

namespace kg {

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
  file << "\x93NUMPY\x01" << '\0' << static_cast<char>(header.size() % 256)
       << static_cast<char>(header.size() / 256) << header;
  file.write(reinterpret_cast<const char*>(tensor.data), std::ssize(tensor.bytes()));
  if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace kg
