#include "transfers.h"

#include <cstring>
#include <utility>

namespace kg::gpu {
namespace {

constexpr Index kStagingBytes = Index{8} << 20, kStagingAlignment = 256;

}  // namespace

Transfers::Transfers(cudaStream_t stream)
    : stream_(stream), staging_(pinned_memory(kStagingBytes)) {}

void Transfers::upload(void* to, const void* from, Index bytes) {
  if (bytes == 0) return;
  void* staged = stage(bytes);
  if (staged != nullptr) from = std::memcpy(staged, from, bytes);
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_), "upload");
  // Otherwise the caller's memory is in use until the copy has ended.
  staged != nullptr ? finish_unless_batched() : finish();
}

void Transfers::download(void* to, const void* from, Index bytes) {
  if (bytes == 0) return;
  void* staged = stage(bytes);
  check_cuda(cudaMemcpyAsync(staged != nullptr ? staged : to, from, bytes, cudaMemcpyDeviceToHost,
                             stream_),
             "download");
  if (staged != nullptr) deliveries_.push_back({to, staged, bytes});
  staged != nullptr ? finish_unless_batched() : finish();
}

void Transfers::fill(void* to, std::byte value, Index bytes) {
  if (bytes == 0) return;
  check_cuda(cudaMemsetAsync(to, static_cast<int>(value), bytes, stream_), "fill");
  finish_unless_batched();
}

void Transfers::batch(const std::function<void()>& transfers) {
  ++open_batches_;
  try {
    transfers();
  } catch (...) {
    --open_batches_;
    deliveries_.clear();  // Their destinations may be gone.
    cudaStreamSynchronize(stream_);
    throw;
  }
  --open_batches_;
  finish_unless_batched();
}

void* Transfers::stage(Index bytes) {
  if (staged_bytes_ + bytes > kStagingBytes) return nullptr;
  std::byte* start = static_cast<std::byte*>(staging_.get()) + staged_bytes_;
  staged_bytes_ += round_up(bytes, kStagingAlignment);
  return start;
}

void Transfers::finish_unless_batched() {
  if (open_batches_ == 0) finish();
}

void Transfers::finish() {
  const std::vector<Delivery> deliveries = std::exchange(deliveries_, {});
  staged_bytes_ = 0;
  check_cuda(cudaStreamSynchronize(stream_), "a copy or fill");
  for (const Delivery& delivery : deliveries)
    std::memcpy(delivery.to, delivery.staged, delivery.bytes);
}

}  // namespace kg::gpu
