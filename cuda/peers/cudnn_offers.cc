#include "cuda/peers/cudnn_offers.h"

#include <algorithm>
#include <utility>

#include "cuda/peers/cudnn_operations.h"

namespace kg::cudnn {
namespace {

constexpr Index kMostOffers = 64, kMostCandidates = 32;
constexpr Index kMostWorkspace = Index{1} << 30;

bool computes_as_declared(const Node& configuration, TensorCores tensor_cores) {
  const Node engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  std::array engines{engine.get()};
  configuration.read<void*>(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, engines);
  std::vector<cudnnBackendNumericalNote_t> notes(CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  notes.resize(
      engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, std::span(notes)));
  const bool has_strict_nan = std::erase(notes, CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP) > 0;
  if (tensor_cores == TensorCores::all ||
      (tensor_cores == TensorCores::with_strict_nan && has_strict_nan)) {
    std::erase(notes, CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  }
  return notes.empty();
}

}  // namespace

Wanted wanted_convolution(const ConvShape& shape, Format format, const Arithmetic& arithmetic,
                          float scale) {
  Wanted wanted{convolution(shape, format, scale)};
  if (is_integer(format)) return wanted;
  if (!arithmetic.truncating) {
    wanted.tensor_cores = TensorCores::none;  // They would turn fp32 into TF32.
  } else if (shape.groups > 1 && !arithmetic.non_finite_spreads) {
    wanted.tensor_cores = TensorCores::with_strict_nan;
  }
  return wanted;
}

Gpu described_gpu(std::string_view json) {
  return {.properties = Node(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
                            .set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                                 std::vector(json.begin(), json.end()))
                            .finalized()};
}

Offers::Offers(const Wanted& wanted, Gpu gpu) : gpu_(std::move(gpu)) {
  if (!gpu_.properties)
    graph_.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, gpu_.handle);
  graph_.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, wanted.operation);
  if (!graph_.try_finalize()) return;
  for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK})
    add(mode, wanted.tensor_cores);
}

int Offers::count() const {
  return static_cast<int>(std::min(std::ssize(offers_), kMostCandidates));
}

const Node* Offers::plan(int choice) {
  for (std::size_t i = 0; i < offers_.size(); ++i) {
    Offer& offer = offers_[(choice + i) % offers_.size()];
    if (!std::exchange(offer.was_tried, true)) {
      Node built(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      if (gpu_.properties) {
        built.set(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, *gpu_.properties);
      } else {
        built.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, gpu_.handle);
      }
      built.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, offer.configuration);
      if (built.try_finalize() && workspace_of(built) <= kMostWorkspace) offer.plan = built;
    }
    if (offer.plan) return &*offer.plan;
  }
  return nullptr;
}

void Offers::add(cudnnBackendHeurMode_t mode, TensorCores tensor_cores) {
  Node heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph_)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
  if (gpu_.properties) heuristic.set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, *gpu_.properties);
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

Index workspace_of(const Node& plan) {
  std::array<Index, 1> bytes{};
  plan.read<Index>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, bytes);
  return bytes[0];
}

}  // namespace kg::cudnn
