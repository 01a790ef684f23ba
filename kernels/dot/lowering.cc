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
void copy_box(const InputBox& box, const void* source, std::byte zero, void* destination,
              Index first, Index end) {
  T* const start = static_cast<T*>(destination);
  const Index pitch = box.padded[2] * box.channels;
  T* written = start + first * pitch;
  const auto pad_until = [&](T* stop) {
    std::memset(written, static_cast<int>(zero), (stop - written) * sizeof(T));
  };
  for (Index row = first; row < end; ++row) {
    const Index h = row % box.padded[1] - box.before[1];
    const Index d = row / box.padded[1] % box.padded[0] - box.before[0];
    if (h < 0 || h >= box.size[1] || d < 0 || d >= box.size[0]) continue;
    T* line = start + row * pitch + box.before[2] * box.channels;
    pad_until(line);
    copy_line(box,
              static_cast<const T*>(source) + row / box.padded[1] / box.padded[0] * box.image_step +
                  (d * box.size[1] + h) * box.size[2] * box.pixel_step,
              line);
    written = line + box.size[2] * box.channels;
  }
  pad_until(start + end * pitch);
}

}  // namespace

void InputBox::copy(const void* source, Index element_bytes, std::byte zero, void* box, Index first,
                    Index end) const {
  const auto copy = element_bytes == 1   ? copy_box<std::uint8_t>
                    : element_bytes == 2 ? copy_box<std::uint16_t>
                    : element_bytes == 4 ? copy_box<float>
                                         : copy_box<double>;
  copy(*this, source, zero, box, first, end < 0 ? lines() : end);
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
