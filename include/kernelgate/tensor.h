// Dense elements in host memory, in their stored format. Dimensions belong to the Operand.
#pragma once
#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include <kernelgate/format.h>

#pragma GCC visibility push(default)
namespace kg {

// Elements that something else owns.
struct TensorView {
  Format format = f32;
  Index size = 0;
  const std::byte* data = nullptr;

  // All that is stored.
  std::span<const std::byte> bytes() const { return {data, address(size)}; }
  // Of element i, which may be one past the last.
  const std::byte* address(Index i) const { return data + i * traits(format).bytes; }
  // Widens `count` elements, exactly, as do the two below.
  void read(Index first, Index count, double* values) const {
    decode(format, address(first), count, values);
  }
  double operator[](Index i) const {
    double value = 0;
    read(i, 1, &value);
    return value;
  }
  std::vector<double> values() const {
    std::vector<double> all(size);
    read(0, size, all.data());
    return all;
  }
};

// Owns its elements. A copy is deep.
class Tensor {
 public:
  Tensor() = default;
  // All zeros.
  Tensor(Format format, Index size)
      : format_(format), size_(size), bytes_(size * traits(format).bytes) {}

  // Element i is value_at(i), rounded to the format.
  template <class ValueAt>
  static Tensor generate(Format format, Index size, ValueAt value_at) {
    Tensor tensor(format, size);
    std::array<double, 256> chunk{};
    for (Index first = 0; first < size; first += std::ssize(chunk)) {
      const Index count = std::min<Index>(std::ssize(chunk), size - first);
      for (Index i = 0; i < count; ++i) chunk[i] = value_at(first + i);
      encode(format, chunk.data(), count, tensor.address(first));
    }
    return tensor;
  }

  // Valid while the tensor lives.
  TensorView view() const { return {format_, size_, bytes_.data()}; }
  Index size() const { return size_; }
  std::byte* address(Index i) { return bytes_.data() + i * traits(format_).bytes; }
  double operator[](Index i) const { return view()[i]; }
  // Rounds `value` to the format.
  void set(Index i, double value) { encode(format_, &value, 1, address(i)); }

 private:
  Format format_ = f32;
  Index size_ = 0;
  std::vector<std::byte> bytes_;
};

// Values from outside, before they take a variant's format.
struct Array {
  Format format = f64;  // As they were stored.
  std::vector<Index> dims = {};
  std::vector<double> values = {};
};

}  // namespace kg
#pragma GCC visibility pop
