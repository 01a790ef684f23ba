#include "models/command/plan_file.h"

#include <fmt/format.h>

#include "base/file.h"
#include "base/json.h"
#include "models/naming.h"

namespace kg::model {

constexpr int kPlanFormat = 1;

template <class Io, Is<PlanFile::Choice> C>
static void fields(Io& io, C& choice) {
  io.required("layer", choice.layer);
  io.required("precision", choice.precision);
}

template <class Io, Is<PlanFile> P>
static void fields(Io& io, P& plan) {
  int format = kPlanFormat;
  io.required("plan_format", format);
  if constexpr (std::is_same_v<Io, JsonReader>) {
    if (format != kPlanFormat)
      io.fail(fmt::format("this kernelgate reads plans of format {}, not {}", kPlanFormat, format));
  }
  io.optional("model", plan.model);
  io.optional("backend", plan.backend);
  io.required("min_snr_db", plan.min_snr_db);
  io.optional("snr_db", plan.snr_db);
  io.optional("time_ns", plan.time_ns);
  io.required("layers", plan.layers);
}

std::string plan_text(const PlanFile& plan) { return to_json(plan, true); }

PlanFile read_plan(const std::filesystem::path& path, const Graph& graph, bool is_whole) {
  auto plan = from_json<PlanFile>(read_text(path, 1U << 28U), path.string());
  std::set<std::string> names;
  for (const Node& node : graph.nodes) names.insert(valid_utf8(node.name));
  naming(path.string(), [&] {
    if (plan.layers.empty()) throw InputError("it has no layers");
    for (PlanFile::Choice& choice : plan.layers) {
      choice.precision = precision_named(choice.precision);
      if (is_whole && !names.contains(choice.layer))
        throw InputError(
            fmt::format("it plans the layer '{}', which {} lacks", choice.layer, graph.source));
    }
  });
  return plan;
}

Mode mode_of(const PlanFile& plan, std::vector<const AvailableVariant*> available_variants) {
  Mode mode{"plan", std::move(available_variants)};
  for (const PlanFile::Choice& choice : plan.layers) mode.plan[choice.layer] = choice.precision;
  return mode;
}

}  // namespace kg::model
