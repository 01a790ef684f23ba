#include "models/command/comparison.h"

#include <fmt/format.h>

#include "base/statistics.h"
#include "driver/check/failures.h"
#include "kernels/core/npy.h"
#include "models/command/plan_file.h"

namespace kg::model {
namespace {

void write_values(const std::filesystem::path& path, const std::vector<double>& values,
                  const Dims& dims) {
  std::filesystem::create_directories(path.parent_path());
  dump_npy(path, {f64, std::ssize(values), reinterpret_cast<const std::byte*>(values.data())},
           dims.empty() ? Dims{1} : dims);
}

void dump_outputs(const Session& session, const std::string& mode,
                  const std::vector<Shared>& outputs) {
  for (std::size_t i = 0; i < outputs.size() && !session.options.dump.empty(); ++i)
    write_values(session.options.dump / fmt::format("{}.output_{}.npy", mode, i),
                 outputs[i]->values, outputs[i]->dims);
}

std::filesystem::path folder_for_tensors(const Session& session) {
  if (!session.options.dump.empty()) return session.options.dump;
  std::string pattern = std::filesystem::temp_directory_path() / "kernelgate-layer-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw InputError("cannot make the folder " + pattern);
  return pattern;
}

// The layer's own data are needed only if the problem's usual probes do not show the fault.
void add_replay(const Session& session, const std::string& mode, Layer& layer) {
  Selection selection = session.backend.plan().selection;
  selection.seed = 0;
  const auto needs_data = [](const Failure& failure) {
    return failure.probe.empty() || failure.probe == kUserInputsProbe;
  };
  if (!layer.operands.empty() && std::ranges::all_of(layer.failures, needs_data)) {
    const std::filesystem::path folder = folder_for_tensors(session);
    for (const auto& [name, array] : layer.operands) {
      const auto path = folder / fmt::format("{}.{}.npy", mode, name);
      write_values(path, array.values, array.dims);
      selection.tensors_as_typed.push_back(name + "=" + path.string());
    }
  }
  layer.operands.clear();
  for (Failure& failure : layer.failures) {
    failure.problem = layer.problem;
    failure.replay =
        replay_command(selection, session.backend.plan().suites[layer.available->suite].path,
                       {.op = layer.available->op, .variant = layer.available->name}, failure);
  }
}

}  // namespace

const Row* ModeReport::first_bad() const {
  const auto bad = std::ranges::find_if(rows, is_failure, &Row::status);
  return bad == rows.end() ? nullptr : &*bad;
}

ModeReport report_on(Session& session, Pass pass) {
  dump_outputs(session, pass.mode.name, pass.outputs);
  const auto cost_of = [&](const std::vector<Link>& links) {
    double total = 0;
    for (const Link& link : links)
      total += link.is_converted ? session.conversion_ns(pass.mode, link.elements) : 0;
    return total;
  };
  ModeReport report{.name = pass.mode.name,
                    .precision = pass.mode.precision,
                    .snr_db = pass.snr_db,
                    .conversion_ns = cost_of(pass.output_links)};
  double kernels_ns = 0;
  for (std::size_t i = 0; i < pass.layers.size(); ++i) {
    const Node& node = session.graph.nodes[i];
    Row& row = report.rows.emplace_back(Row{node.name, node.op, std::move(pass.layers[i])});
    report.conversion_ns += row.conversion_ns = cost_of(row.layer.links);
    if (!row.layer.samples_ns.empty())
      row.time_ns = rounded(std::max(median(row.layer.samples_ns), 1e-3), 5);
    kernels_ns += row.time_ns.value_or(0);
    if (row.layer.failures.empty()) continue;
    row.status = std::ranges::any_of(row.layer.failures, is_fatal, &Failure::kind) ? Status::crashed
                                                                                   : Status::failed;
    add_replay(session, report.name, row.layer);
  }
  if (kernels_ns > 0 && report.first_bad() == nullptr)
    report.time_ns = rounded(kernels_ns + report.conversion_ns, 5);
  return report;
}

Comparison compare_modes(Session& session) {
  const ModelOptions& options = session.options;
  const std::vector<std::string> backends = options.backend_names();
  std::vector<Mode> modes;
  if (!options.against.empty()) modes.push_back(session.modes_of(options.against).front());
  const auto add = [&](const Mode& mode) {
    if (std::ranges::count(modes, mode.name, &Mode::name) == 0) modes.push_back(mode);
  };
  std::optional<double> budget_db;
  if (!options.plan.empty()) {
    const PlanFile plan = read_plan(options.plan, session.graph, options.stop_at.empty());
    add(mode_of(plan, offers_of(session.backend,
                                options.backends.empty() ? plan.backend : backends.front())));
    if (options.stop_at.empty() && options.against.empty()) budget_db = plan.min_snr_db;
  }
  for (const std::string& backend : backends) {
    if (options.plan.empty() || !options.precisions.empty())
      std::ranges::for_each(session.modes_of(backend), add);
  }

  Evaluation evaluation = session.run(modes, session.backend.fullest_effort(), "comparing");
  dump_outputs(session, "fp64", evaluation.outputs);
  Comparison comparison{session.name, {}, {}};
  for (Pass& pass : evaluation.passes) {
    const bool is_plan = !pass.mode.plan.empty();
    ModeReport& report = comparison.modes.emplace_back(report_on(session, std::move(pass)));
    if (is_plan) report.budget_db = budget_db;
    if (!options.against.empty() && comparison.modes.size() > 1)
      report.against = modes.front().name;
  }
  comparison.run = records_of(session, comparison.modes);
  return comparison;
}

}  // namespace kg::model
