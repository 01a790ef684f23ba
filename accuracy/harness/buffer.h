// Device memory with canaries around it, placed so that a stray access shows.
#pragma once
#include <array>
#include <span>
#include <string>
#include <vector>

#include <kernelgate/registry.h>

namespace kg {

enum class Placement : std::uint8_t {
  at_end,    // The next byte is inaccessible.
  at_start,  // The previous byte is.
  offset,    // One element off every wider alignment, with NaN on both sides.
  timed,     // Aligned, in the device's fastest memory.
};

class Buffer {
 public:
  // The host's view of a buffer. One made inside Device::batch is valid once that has ended.
  struct Snapshot {
    std::span<const std::byte> before = {}, contents = {}, after = {};
    std::array<std::vector<std::byte>, 2> copies = {};  // Which the spans of a device point into.
  };

  // Canaries hold `canary`; the contents are unspecified.
  Buffer(Device& device, Index bytes, Placement placement, const Needs& needs, std::byte canary);

  std::byte* data() const { return region_.start.get() + start_; }
  Index size() const { return size_; }
  std::byte canary() const { return canary_; }

  void fill(std::byte value) const { device_->fill(data(), value, size_); }
  void write(std::span<const std::byte> bytes) const {
    device_->upload(data(), bytes.data(), size_);
  }
  // In place on the host; otherwise copied into `spare`.
  std::span<const std::byte> read(std::vector<std::byte>& spare) const {
    return read(0, size_, spare);
  }
  bool holds(std::byte value) const;

  // Always has the canaries.
  Snapshot snapshot(bool with_contents) const;
  // Where a canary was overwritten, such as "4 bytes past the end of"; empty if nowhere.
  std::string canary_damage(const Snapshot& snapshot) const;
  // In bytes from an address to the nearest end; 0 inside.
  Index distance_to(const void* address) const {
    const Index offset = offset_of(address);
    return std::max({-offset, offset - size_ + 1, Index{0}});
  }
  Index offset_of(const void* address) const {
    return reinterpret_cast<Index>(address) - reinterpret_cast<Index>(data());
  }

 private:
  std::span<const std::byte> read(Index first, Index bytes, std::vector<std::byte>& spare) const;

  Device* device_;
  Region region_;
  Index start_ = 0, size_;
  Index before_ = 0, after_ = 0;  // Canary bytes.
  std::byte canary_;
};

}  // namespace kg
