#include "cuda/peers/cudnn_engines.h"

#include <map>
#include <numeric>
#include <utility>

namespace kg::cudnn {
namespace {

constexpr std::size_t kMostRemembered = 16;

// Each probe of a problem prepares it again.
std::shared_ptr<Offers> offers_for(const Wanted& wanted) {
  // Never destroyed, since at exit the CUDA runtime may go first.
  static auto& remembered =
      *new std::map<std::pair<std::string, TensorCores>, std::shared_ptr<Offers>>;
  if (remembered.size() > kMostRemembered) remembered.clear();
  auto& offers = remembered[{wanted.operation.contents(), wanted.tensor_cores}];
  if (!offers) offers = std::make_shared<Offers>(wanted, Gpu{library()});
  return offers;
}

}  // namespace

const char* lacks_engine(const Wanted& wanted) {
  return !why_cuda_is_unavailable(cuda.name).empty() || offers_for(wanted)->plan(0) != nullptr
             ? nullptr
             : "cuDNN has no engine for it that computes as declared";
}

std::function<void(const std::vector<const void*>&)> prepare_engine(const Wanted& wanted,
                                                                    Context& context) {
  const auto offers = offers_for(wanted);
  const Node* plan = offers->plan(context.choose(offers->count()));
  if (plan == nullptr) throw std::runtime_error("cuDNN: no engine builds");
  void* workspace = context.workspace<char>(workspace_of(*plan));
  return [offers, plan, workspace](const std::vector<const void*>& tensors) {
    std::vector<Index> ids(tensors.size());
    std::ranges::iota(ids, 1);
    const Node pack = Node(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                          .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, tensors)
                          .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
                          .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
                          .finalized();
    check(cudnnBackendExecute(library(), plan->get(), pack.get()));
  };
}

}  // namespace kg::cudnn
