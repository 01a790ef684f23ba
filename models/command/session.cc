#include "models/command/session.h"

#include <fmt/format.h>

#include <kernelgate/ops/elementwise.h>

#include "base/progress.h"
#include "base/statistics.h"
#include "models/inputs.h"
#include "models/onnx_file.h"
#include "models/placed_call.h"
#include "models/rewrite.h"

namespace kg::model {
namespace {

double copy_ns(Index elements) {
  const std::vector<float> from(elements, 1);
  std::vector<float> to(elements);
  const auto copy = [&] {
    host_device().upload(to.data(), from.data(), elements * Index{sizeof(float)});
  };
  return 1e9 * std::min(host_device().time(copy, 4), host_device().time(copy, 4)) / 4;
}

}  // namespace

Session::Session(const ModelOptions& chosen, WorkerBackend& workers)
    : options(chosen),
      backend(workers),
      graph(read_model(options.file)),
      name(options.file.stem().string()) {
  if (!options.stop_at.empty()) stop_at(graph, options.stop_at);
  graph = rewritten(std::move(graph));
  inputs = complete_inputs(graph, read_inputs(graph, options.inputs), parse_sizes(options.dims),
                           backend.plan().selection.seed);
  for (const Port& port : graph.inputs) {
    const Value& value = *inputs.at(port.name);
    name += (&port == graph.inputs.data() ? "," : ":") +
            (value.dims.empty() ? "1" : sizes_text(value.dims));
    inputs_digest = hash(std::as_bytes(std::span(value.values)), inputs_digest);
  }
  if (!options.inputs.empty()) name += kDataAttribute + to_hex(inputs_digest).substr(0, 8);
  if (!options.stop_at.empty()) name += ",stop=" + options.stop_at;
  // Other weights make other errors, which is no drift of a kernel.
  for (const auto& [unused, value] : graph.constants)
    inputs_digest = hash(std::as_bytes(std::span(value->values)), inputs_digest);
}

Evaluation Session::run(const std::vector<Mode>& modes, Effort effort,
                        const std::string& activity) const {
  Progress progress(activity, graph.nodes.size(), true);
  return run_in_lockstep(
      graph, inputs, backend, modes,
      {effort, !options.against.empty(), [&](const Node& node) { progress.advance(node.name); }});
}

double Session::conversion_ns(const Mode& mode, Index elements) {
  if (backend.fullest_effort() != Effort::timed || elements == 0) return 0;
  const auto quantizer =
      std::ranges::find(mode.available_variants, "quantize", &AvailableVariant::op);
  const auto [entry, is_new] = conversions_.try_emplace(
      {quantizer == mode.available_variants.end() ? nullptr : *quantizer, elements});
  if (!is_new) return entry->second;
  const Call call(Quantize::op(), std::to_string(elements), {std::vector<double>(elements, 1)},
                  StatedGrids{{}, {}, QuantParams()});
  const auto placement = PlacedCall::find(backend, mode, {}, call, {}, false);
  const std::vector<double> samples =
      placement ? placement->run(call, Effort::timed).response.samples_ns : std::vector<double>();
  return entry->second = samples.empty() ? copy_ns(elements) : median(samples);
}

}  // namespace kg::model
