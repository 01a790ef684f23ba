// Copies and fills on one stream, with Device's contracts. A sweep makes millions, and a wait costs
// ten times what starting one does, so those of a batch share a wait.
#pragma once
#include <vector>

#include "owned.h"

namespace kg::gpu {

class Transfers {
 public:
  explicit Transfers(cudaStream_t stream);

  void upload(void* to, const void* from, Index bytes);
  void download(void* to, const void* from, Index bytes);
  void fill(void* to, std::byte value, Index bytes);
  void batch(const std::function<void()>& transfers);

 private:
  struct Delivery {
    void* to;
    const void* staged;
    Index bytes;
  };

  // Pinned memory, through which a copy needs no wait of its own; null if too little is left.
  void* stage(Index bytes);
  void finish_unless_batched();
  void finish();

  cudaStream_t stream_;
  Owned<void*> staging_;
  Index staged_bytes_ = 0;
  std::vector<Delivery> deliveries_;  // Of the downloads that are still in `staging_`.
  int open_batches_ = 0;
};

}  // namespace kg::gpu
