// The engines that cuDNN's heuristics offer for an operation. This needs no GPU.
#pragma once
#include <optional>

#include <kernelgate/ops/conv.h>

#include "cuda/peers/cudnn_node.h"

namespace kg::cudnn {

// Which tensor-core engines may serve. No variant takes Winograd, FFT, atomics or narrow sums.
enum class TensorCores : std::uint8_t { none, with_strict_nan, all };

struct Wanted {
  Node operation;
  TensorCores tensor_cores = TensorCores::all;
};

// For a variant that declares `arithmetic`. The result is multiplied by `scale`.
Wanted wanted_convolution(const ConvShape& shape, Format format, const Arithmetic& arithmetic,
                          float scale = 1);

// A GPU that is here, by its handle, or else any GPU, by cuDNN's JSON of its properties.
struct Gpu {
  cudnnHandle_t handle = nullptr;
  std::optional<Node> properties = {};
};
Gpu described_gpu(std::string_view json);

// Best first. Plans are built when they are needed, since some compile.
class Offers {
 public:
  Offers(const Wanted& wanted, Gpu gpu);

  int count() const;
  // An offer can turn out not to build. The next that does stands in for it. Null if none does.
  const Node* plan(int choice);

 private:
  struct Offer {
    Node configuration;
    bool was_tried = false;
    std::optional<Node> plan = {};
  };

  void add(cudnnBackendHeurMode_t mode, TensorCores tensor_cores);

  Gpu gpu_;
  Node graph_{CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR};
  std::vector<Offer> offers_;
};

Index workspace_of(const Node& plan);

}  // namespace kg::cudnn
