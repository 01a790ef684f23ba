#pragma once
#include <map>

#include <kernelgate/device.h>

#pragma GCC visibility push(default)
namespace kg {

// Keeps freed regions for the next request of their size. A sweep allocates thousands of small
// buffers, and mapping each would cost more than checking it. It must outlive what it lends.
class RegionCache {
 public:
  // In bytes: it keeps no region above `largest`, and at most `total` in all.
  RegionCache(Index largest, Index total) : largest_(largest), total_(total) {}

  // A kept region of `bytes`, or else what `make` gives.
  Region lend(Index bytes, const std::function<std::shared_ptr<std::byte>()>& make) {
    auto kept = kept_.extract(bytes);
    if (kept) kept_bytes_ -= bytes;
    const std::shared_ptr<std::byte> memory = kept ? std::move(kept.mapped()) : make();
    return {{memory.get(), [this, memory, bytes](std::byte*) { keep(memory, bytes); }}, bytes};
  }

 private:
  void keep(const std::shared_ptr<std::byte>& memory, Index bytes) {
    if (bytes > largest_) return;
    if (kept_bytes_ + bytes > total_) {
      kept_.clear();
      kept_bytes_ = 0;
    }
    kept_.emplace(bytes, memory);
    kept_bytes_ += bytes;
  }

  Index largest_, total_;
  std::multimap<Index, std::shared_ptr<std::byte>> kept_;
  Index kept_bytes_ = 0;
};

}  // namespace kg
#pragma GCC visibility pop
