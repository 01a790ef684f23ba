#include "accuracy/harness/overlap_watch.h"

#include <fmt/format.h>

#include <cstring>

namespace kg {
namespace {

constexpr std::size_t kChunkBytes = 256;
// Threads may share a few counters or flags in a workspace.
constexpr Index kMostSharedWorkspaceBytes = 64;

}  // namespace

OverlapWatch::OverlapWatch(Kind kind, std::string name, std::span<std::byte> memory)
    : kind_(kind),
      name_(std::move(name)),
      memory_(memory),
      before_(memory.begin(), memory.end()),
      writers_(memory.size(), -1) {
  if (kind == Kind::output) merged_ = before_;
}

void OverlapWatch::after_share(int thread) {
  for (std::size_t first = 0; first < memory_.size(); first += kChunkBytes) {
    const std::size_t end = std::min(first + kChunkBytes, memory_.size());
    if (std::memcmp(&memory_[first], &before_[first], end - first) == 0) continue;
    for (std::size_t offset = first; offset < end; ++offset) {
      if (memory_[offset] != before_[offset]) note_write(offset, thread);
    }
  }
}

void OverlapWatch::note_write(std::size_t offset, int thread) {
  const int earlier = std::exchange(writers_[offset], static_cast<std::int16_t>(thread));
  if (earlier >= 0 && shared_bytes_++ == 0)
    first_overlap_ =
        fmt::format("threads {} and {} both wrote byte {} of {}", thread, earlier, offset, name_);
  if (kind_ == Kind::output) {
    merged_[offset] = std::exchange(memory_[offset], before_[offset]);
  } else {
    before_[offset] = memory_[offset];
  }
}

std::string OverlapWatch::finish() {
  std::ranges::copy(merged_, memory_.begin());
  return kind_ == Kind::output || shared_bytes_ > kMostSharedWorkspaceBytes ? first_overlap_ : "";
}

}  // namespace kg
