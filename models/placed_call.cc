#include "models/placed_call.h"

#include <kernelgate/ops/epilogue.h>

namespace kg::model {
namespace {

Call without_bias(const Call& call) {
  std::string text = call.problem->text();
  text.erase(text.find(",bias"), 5);
  return {*call.op, text, {call.operands[kInput], call.operands[kWeights]}};
}

void add_bias(const Call& call, double sign, std::vector<double>& values) {
  const std::vector<double>& bias = call.operands[kBias];
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += sign * bias[i % bias.size()];
}

}  // namespace

PlacedCall::PlacedCall(Backend& backend, const AvailableVariant& available, const Call& call,
                       CallEncodings encodings)
    : backend_(&backend),
      offer_(&available),
      problem_(call.problem->text()),
      encodings_(std::move(encodings)) {}

std::optional<PlacedCall> PlacedCall::find(Backend& backend, const Mode& mode,
                                           const std::vector<std::string>& precisions,
                                           const Call& call, const std::vector<double>& truth,
                                           bool feeds_only_relu) {
  for (const std::string& precision : call.stated ? std::vector<std::string>{"int8"} : precisions) {
    for (const AvailableVariant* available : mode.available_variants) {
      if (available->op != call.op->name || available->numerics.precision() != precision) continue;
      if (auto placement = on(backend, *available, call, truth, feeds_only_relu)) return placement;
    }
  }
  return {};
}

std::optional<PlacedCall> PlacedCall::on(Backend& backend, const AvailableVariant& available,
                                         const Call& call, const std::vector<double>& truth,
                                         bool feeds_only_relu) {
  if (backend.takes(available, *call.problem)) {
    auto encodings = encodings_for(call, truth, available.numerics, feeds_only_relu);
    if (!encodings) return {};
    return PlacedCall(backend, available, call, std::move(*encodings));
  }
  if (!call.is_dot() || call.stated || call.operands[kBias].empty()) return {};
  std::vector<double> sums = truth;
  add_bias(call, -1, sums);
  auto placement = on(backend, available, without_bias(call), sums, false);
  if (placement) placement->adds_bias_ = true;
  return placement;
}

Executed PlacedCall::run(const Call& call, Effort effort) const {
  const auto on_variant = [&](const Call& own) {
    return backend_->run(*offer_, *own.problem, encode(own, encodings_), effort);
  };
  Executed executed{adds_bias_ ? on_variant(without_bias(call)) : on_variant(call), {}, {}};
  executed.output = encodings_.output.decode(executed.response.output.view());
  executed.ideal = encodings_.output.decode(executed.response.ideal.view());
  if (adds_bias_) {
    add_bias(call, 1, executed.output);
    add_bias(call, 1, executed.ideal);
  }
  return executed;
}

Reals PlacedCall::operands(const Call& call) const {
  return adds_bias_ ? without_bias(call).operands : call.operands;
}

}  // namespace kg::model
