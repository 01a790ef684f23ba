#include "accuracy/harness/buffer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ranges>

namespace kg {
namespace {

constexpr Index kCanaryBytes = 256;
constexpr Index kWidestCanary = 32 * kCanaryBytes;
// Up to this size, one transfer of a whole buffer costs a device less than two of its canaries.
constexpr Index kSmallBytes = 32 << 10;

bool holds_only(std::span<const std::byte> bytes, std::byte value) {
  return bytes.empty() ||
         (bytes[0] == value && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

}  // namespace

Buffer::Buffer(Device& device, Index bytes, Placement placement, const Needs& needs,
               std::byte canary)
    : device_(&device), size_(bytes), canary_(canary) {
  const Index margins = placement == Placement::timed ? 0 : 2 * kCanaryBytes + needs.alignment;
  region_ = device.allocate(bytes + needs.over_read + margins, placement == Placement::timed);
  if (placement == Placement::offset) start_ = kCanaryBytes + needs.alignment;
  if (placement == Placement::at_end) {
    start_ = (region_.bytes - bytes - needs.over_read) / needs.alignment * needs.alignment;
  }
  before_ = std::min(start_, kWidestCanary);
  after_ = std::min(region_.bytes - start_ - bytes, kWidestCanary);
  if (!device.is_host() && bytes <= kSmallBytes) {
    device.fill(data() - before_, canary, before_ + bytes + after_);
  } else {
    device.fill(data() - before_, canary, before_);
    device.fill(data() + bytes, canary, after_);
  }
}

std::span<const std::byte> Buffer::read(Index first, Index bytes,
                                        std::vector<std::byte>& spare) const {
  const std::byte* start = data() + first;
  if (device_->is_host()) return {start, start + bytes};
  spare.resize(bytes);
  device_->download(spare.data(), start, bytes);
  return spare;
}

bool Buffer::holds(std::byte value) const {
  std::vector<std::byte> spare;
  return holds_only(read(spare), value);
}

Buffer::Snapshot Buffer::snapshot(bool with_contents) const {
  Snapshot snapshot;
  if (with_contents || size_ <= kSmallBytes) {
    const auto all = read(-before_, before_ + size_ + after_, snapshot.copies[0]);
    snapshot.before = all.first(before_);
    snapshot.contents = all.subspan(before_, size_);
    snapshot.after = all.last(after_);
  } else {
    snapshot.before = read(-before_, before_, snapshot.copies[0]);
    snapshot.after = read(size_, after_, snapshot.copies[1]);
  }
  return snapshot;
}

std::string Buffer::canary_damage(const Snapshot& snapshot) const {
  const auto changed = [&](std::byte byte) { return byte != canary_; };
  if (const auto after = snapshot.after; !holds_only(after, canary_)) {
    return fmt::format("up to {} bytes past the end of",
                       after.rend() - std::ranges::find_if(std::views::reverse(after), changed));
  }
  if (const auto before = snapshot.before; !holds_only(before, canary_)) {
    return fmt::format("up to {} bytes before the start of",
                       before.end() - std::ranges::find_if(before, changed));
  }
  return "";
}

}  // namespace kg
