#include "cuda/peers/cudnn_engines.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

namespace kg::cudnn {
namespace {

constexpr Index kMostOffers = 64, kMostCandidates = 32;
constexpr Index kMostWorkspace = Index{1} << 30;
constexpr std::size_t kMostRemembered = 16;

bool computes_as_declared(const Node& configuration, bool tensor_cores) {
  const Node engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  std::array engines{engine.get()};
  configuration.read<void*>(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, engines);
  std::vector<cudnnBackendNumericalNote_t> notes(CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  notes.resize(
      engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, std::span(notes)));
  return std::ranges::all_of(notes, [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP ||
           (tensor_cores && note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  });
}

Index workspace_of(const Node& plan) {
  std::array<Index, 1> bytes{};
  plan.read<Index>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, bytes);
  return bytes[0];
}

// What the heuristics offer, best first. Plans are built when they are needed, since some compile.
class Offers {
 public:
  explicit Offers(const Wanted& wanted) {
    graph_.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, library())
        .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, wanted.operation);
    if (!graph_.try_finalize()) return;
    for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK})
      add(mode, wanted.tensor_cores);
  }

  int count() const { return static_cast<int>(std::min(std::ssize(offers_), kMostCandidates)); }

  // An offer can turn out not to build. The next that does stands in for it.
  const Node* plan(int choice) {
    for (std::size_t i = 0; i < offers_.size(); ++i) {
      Offer& offer = offers_[(choice + i) % offers_.size()];
      if (!std::exchange(offer.was_tried, true)) {
        Node built(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
        built.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, library())
            .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, offer.configuration);
        if (built.try_finalize() && workspace_of(built) <= kMostWorkspace) offer.plan = built;
      }
      if (offer.plan) return &*offer.plan;
    }
    return nullptr;
  }

 private:
  struct Offer {
    Node configuration;
    bool was_tried = false;
    std::optional<Node> plan = {};
  };

  void add(cudnnBackendHeurMode_t mode, bool tensor_cores) {
    Node heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph_)
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
    if (!heuristic.try_finalize()) return;
    std::vector<Node> configurations;
    std::vector<void*> descriptors(kMostOffers);
    for (void*& descriptor : descriptors)
      descriptor = configurations.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get();
    const Index count = heuristic.read<void*>(CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                              CUDNN_TYPE_BACKEND_DESCRIPTOR, descriptors);
    for (const Node& configuration : std::span(configurations).first(count)) {
      if (computes_as_declared(configuration, tensor_cores)) offers_.push_back({configuration});
    }
  }

  Node graph_{CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR};
  std::vector<Offer> offers_;
};

// Each probe of a problem prepares it again.
std::shared_ptr<Offers> offers_for(const Wanted& wanted) {
  // Never destroyed, since at exit the CUDA runtime may go first.
  static auto& remembered = *new std::map<std::pair<std::string, bool>, std::shared_ptr<Offers>>;
  if (remembered.size() > kMostRemembered) remembered.clear();
  auto& offers = remembered[{wanted.operation.contents(), wanted.tensor_cores}];
  if (!offers) offers = std::make_shared<Offers>(wanted);
  return offers;
}

}  // namespace

const char* lacks_engine(const Wanted& wanted) {
  return !cuda_absence(cuda.name).empty() || offers_for(wanted)->plan(0) != nullptr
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
    std::iota(ids.begin(), ids.end(), 1);
    const Node pack = Node(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                          .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, tensors)
                          .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
                          .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
                          .finalized();
    check(cudnnBackendExecute(library(), plan->get(), pack.get()));
  };
}

}  // namespace kg::cudnn
