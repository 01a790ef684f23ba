#include "kernels/dot/lowering.h"

#include <algorithm>
#include <cstring>

namespace kg {
namespace {

template <class T>
void copy_line(const InputBox& box, const T* source, T* line) {
  const Index pixels = box.size[2];
  if (box.channel_step == 1 && box.pixel_step == box.channels) {
    std::copy_n(source, pixels * box.channels, line);
    return;
  }
  // In strips, so that a transposed source is read a cache line at a time.
  const Index strip = box.channel_step == 1 ? box.channels : 16;
  for (Index first = 0; first < box.channels; first += strip) {
    const Index end = std::min(first + strip, box.channels);
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      for (Index c = first; c < end; ++c) {
        line[pixel * box.channels + c] = source[pixel * box.pixel_step + c * box.channel_step];
      }
    }
  }
}

template <class T>
void copy_box(const InputBox& box, const void* source, std::byte zero, void* destination) {
  T* const start = static_cast<T*>(destination);
  T* written = start;
  const auto pad_until = [&](T* end) {
    std::memset(written, static_cast<int>(zero), (end - written) * sizeof(T));
  };
  for (Index image = 0; image < box.images; ++image) {
    for (Index d = 0; d < box.size[0]; ++d) {
      for (Index h = 0; h < box.size[1]; ++h) {
        const Index plane = image * box.padded[0] + d + box.before[0];
        const Index row = plane * box.padded[1] + h + box.before[1];
        T* line = start + (row * box.padded[2] + box.before[2]) * box.channels;
        pad_until(line);
        copy_line(box,
                  static_cast<const T*>(source) + image * box.image_step +
                      (d * box.size[1] + h) * box.size[2] * box.pixel_step,
                  line);
        written = line + box.size[2] * box.channels;
      }
    }
  }
  pad_until(start + box.elements());
}

}  // namespace

void InputBox::copy(const void* source, Index element_bytes, std::byte zero, void* box) const {
  if (element_bytes == 1) return copy_box<std::uint8_t>(*this, source, zero, box);
  if (element_bytes == 2) return copy_box<std::uint16_t>(*this, source, zero, box);
  copy_box<float>(*this, source, zero, box);
}

void Product::locate(Index first, Index count, Offsets* rows) const {
  const Dim& inner = dims.back();
  while (count > 0) {
    Offsets row = origin;
    Index rest = first;
    for (auto dim = dims.rbegin(); dim != dims.rend() && rest != 0; ++dim) {
      row.input += rest % dim->count * dim->step.input;
      row.output += rest % dim->count * dim->step.output;
      rest /= dim->count;
    }
    const Index line = std::min(count, inner.count - first % inner.count);
    for (Index i = 0; i < line; ++i) {
      *rows++ = {row.input + i * inner.step.input, row.output + i * inner.step.output};
    }
    first += line;
    count -= line;
  }
}

}  // namespace kg
