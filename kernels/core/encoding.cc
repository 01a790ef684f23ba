#include <kernelgate/encoding.h>

#include "kernels/core/calibration.h"

namespace kg {
namespace {

Tensor encode_blocks(const BlockFormat& format, std::span<const double> reals) {
  const Index count = std::ssize(reals) / format.elements;
  Tensor stored(u8, count * format.bytes);
  std::vector<float> values(format.elements);
  for (Index block = 0; block < count; ++block) {
    std::ranges::transform(reals.subspan(block * format.elements, format.elements), values.begin(),
                           [](double real) { return static_cast<float>(real); });
    format.encode(values, std::span(stored.address(block * format.bytes), format.bytes));
  }
  return stored;
}

std::vector<double> decode_blocks(const BlockFormat& format, TensorView stored) {
  const Index count = stored.size / format.bytes;
  std::vector<double> reals;
  reals.reserve(count * format.elements);
  std::vector<float> values(format.elements);
  for (Index block = 0; block < count; ++block) {
    format.decode(stored.bytes().subspan(block * format.bytes, format.bytes), values);
    reals.insert(reals.end(), values.begin(), values.end());
  }
  return reals;
}

double scale_at(const Encoding& encoding, Index i) {
  const Index channels = std::ssize(encoding.scales);
  return encoding.scales[channels == 1 ? 0 : i / encoding.channel_step % channels];
}

}  // namespace

Tensor Encoding::encode(std::span<const double> reals) const {
  if (blocks != nullptr) return encode_blocks(*blocks, reals);
  if (!is_integer(format))
    return Tensor::generate(format, std::ssize(reals),
                            [&](Index i) { return reals[i] / scale_at(*this, i); });
  const IntegerRange range =
      integer_range(format, bits != 0 ? bits : 8 * static_cast<int>(traits(format).bytes));
  return Tensor::generate(format, std::ssize(reals), [&](Index i) {
    return std::clamp(reals[i] / scale_at(*this, i) + zero_point, static_cast<double>(range.lowest),
                      static_cast<double>(range.highest));
  });
}

std::vector<double> Encoding::decode(TensorView stored) const {
  if (blocks != nullptr) return decode_blocks(*blocks, stored);
  std::vector<double> reals = stored.values();
  if (zero_point == 0 && scales == std::vector<double>{1}) return reals;
  for (Index i = 0; i < std::ssize(reals); ++i)
    reals[i] = (reals[i] - zero_point) * scale_at(*this, i);
  return reals;
}

}  // namespace kg
