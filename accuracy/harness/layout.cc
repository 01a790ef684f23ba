#include "accuracy/harness/layout.h"

#include <algorithm>

namespace kg {

Arrangement::Arrangement(const Operand& operand, Layout layout)
    : format_(operand.format), element_(traits(operand.format).bytes) {
  if (operand.dims.empty()) return;
  block_ = channels_ = operand.dims.back();
  images_ = operand.dims.size() > 1 ? operand.dims.front() : 1;
  pixels_ = operand.size() / images_ / channels_;
  if (operand.blocks != nullptr) {
    element_ = 1;
    pitch_ = block_ = channels_ =
        divide_up(channels_, operand.blocks->elements) * operand.blocks->bytes;
    return;
  }
  if (layout == Layout::nchw && operand.channels != Operand::Channels::none) block_ = 1;
  if (layout == Layout::nc4hw4 && operand.channels == Operand::Channels::image) block_ = 4;
  pitch_ = std::max(block_, operand.row_stride);
}

Index Arrangement::stored_bytes() const {
  return images_ == 0 ? 0 : ((images_ * blocks() * pixels_ - 1) * pitch_ + block_) * element_;
}

// visit(dense offset, stored offset, length), in bytes.
template <class Visit>
void Arrangement::each_run(Visit visit) const {
  Index stored = 0;
  for (Index image = 0; image < images_; ++image) {
    for (Index channel = 0; channel < channels_; channel += block_) {
      for (Index pixel = 0; pixel < pixels_; ++pixel, stored += pitch_) {
        visit(((image * pixels_ + pixel) * channels_ + channel) * element_, stored * element_,
              std::min(block_, channels_ - channel) * element_);
      }
    }
  }
}

std::vector<std::byte> Arrangement::store(std::span<const std::byte> dense,
                                          std::byte poison) const {
  std::vector<std::byte> stored(stored_bytes(), pitch_ > block_ ? poison : std::byte{0});
  each_run(
      [&](Index from, Index to, Index bytes) { std::copy_n(&dense[from], bytes, &stored[to]); });
  return stored;
}

Tensor Arrangement::load(std::span<const std::byte> stored) const {
  Tensor dense(format_, images_ * pixels_ * channels_);
  each_run([&](Index to, Index from, Index bytes) {
    std::copy_n(&stored[from], bytes, dense.address(0) + to);
  });
  return dense;
}

bool Arrangement::gaps_hold(std::span<const std::byte> stored, std::byte poison) const {
  if (pitch_ == block_) return true;
  for (Index gap = block_ * element_; gap < std::ssize(stored); gap += pitch_ * element_) {
    const auto bytes = stored.subspan(gap, (pitch_ - block_) * element_);
    if (std::ranges::count(bytes, poison) != std::ssize(bytes)) return false;
  }
  return true;
}

}  // namespace kg
