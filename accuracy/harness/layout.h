// Between the dense tensors of the reference and the storage that a variant declared.
#pragma once
#include <span>

#include <kernelgate/encoding.h>
#include <kernelgate/registry.h>

namespace kg {

class Arrangement {
 public:
  // An operand in blocks is arranged as the bytes of its blocks.
  Arrangement(const Operand& operand, Layout layout);

  bool is_dense() const { return block_ == channels_ && pitch_ == channels_; }
  // From the first element to the last, gaps included.
  Index stored_bytes() const;

  // Gaps between strided rows get `poison`; spare channels get zeros.
  std::vector<std::byte> store(std::span<const std::byte> dense, std::byte poison) const;
  Tensor load(std::span<const std::byte> stored) const;
  // Whether the gaps between strided rows still hold `poison`.
  bool gaps_hold(std::span<const std::byte> stored, std::byte poison) const;

 private:
  template <class Visit>
  void each_run(Visit visit) const;
  Index blocks() const { return (channels_ + block_ - 1) / block_; }

  Format format_;
  Index element_;
  // Stored as [images, blocks, pixels, pitch], with `block_` channels in use per pixel.
  Index images_ = 0, pixels_ = 1, channels_ = 1, block_ = 1, pitch_ = 1;
};

}  // namespace kg
