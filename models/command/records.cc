#include <fmt/format.h>

#include <cmath>

#include "base/statistics.h"
#include "driver/plan/completeness.h"
#include "driver/run/execute.h"
#include "models/command/comparison.h"

namespace kg::model {
namespace {

// The errors of a model's outputs move together, so they count as this many samples whatever their
// number. Growth of 1.65 times is then drift.
constexpr Index kOutputSamples = 256;

class Recorder {
 public:
  explicit Recorder(const Session& session)
      : session_(session), plan_(session.backend.plan()), run_(blank_run(plan_)) {
    run_.scope = {.suites = plan_.scope.suites, .ops = {"model"}};
    run_.incomplete = missing_targets(plan_);
  }

  void add(const ModeReport& mode) {
    const std::string workload = fmt::format("model:{}:{}", mode.name, session_.name);
    run_.scope.workloads.push_back(workload);
    std::vector<Record> layers;
    for (const Row& row : mode.rows) {
      if (row.layer.available != nullptr) layers.push_back(of_layer(mode, row, workload));
    }
    if (layers.empty())
      return run_.incomplete.push_back(fmt::format("no layer ran on a variant in {}", mode.name));
    run_.records.push_back(of_whole(mode, layers));
    run_.records.insert(run_.records.end(), layers.begin(), layers.end());
  }

  Run finish() && {
    for (const Record& record : run_.records) run_.expected.push_back(record.id());
    return std::move(run_);
  }

 private:
  Record of_layer(const ModeReport& mode, const Row& row, const std::string& workload) {
    const Layer& layer = row.layer;
    const VariantInfo& variant = session_.backend.info(*layer.available);
    Record record{
        .op = "model",
        .variant = mode.name,
        .problem = session_.name + "@" + row.name,
        .precision = variant.numerics.precision(),
        .status = row.status,
        .suite = layer.available->suite_name,
        .target = variant.target,
        .architecture = variant.architecture,
        .peer = variant.peer,
        .arithmetic = variant.numerics.arithmetic,
        .workload = workload,
        .name = fmt::format("{}/{}/{}", variant.op, variant.name, layer.problem),
        .uses = 0,
        .accuracy = {.probes_version = variant.probes_version, .failures = layer.failures},
        .timing = {.testbed = add_testbed(plan_, layer.available->suite, variant, run_.machine)}};
    if (!layer.failures.empty()) {
      record.reason = layer.failures.front().text();
      return record;
    }
    record.accuracy.cases = 1;
    record.accuracy.inputs = to_hex(hash(record.name, session_.inputs_digest));
    record.accuracy.outputs = to_hex(layer.outputs);
    record.accuracy.figures = {layer.figures};
    record.accuracy.figures[0].rms = rounded(layer.figures.rms, 5);
    record.accuracy.figures[0].worst_z = rounded(layer.figures.worst_z, 3);
    record.timing.time_ns = row.time_ns;
    for (const double sample : layer.samples_ns)
      record.timing.samples_ns.push_back(rounded(std::max(sample, 1e-3), 5));
    record.accuracy.snr_db = std::round(layer.isolated_db.value_or(0) * 10) / 10;
    return record;
  }

  // It is filed under the accelerator, if any layer ran on one.
  Record of_whole(const ModeReport& mode, const std::vector<Record>& layers) const {
    const Record& main = *std::ranges::min_element(layers, {}, [](const Record& layer) {
      return layer.architecture == host_device().architecture();
    });
    Record record{.op = "model",
                  .variant = mode.name,
                  .problem = session_.name,
                  .precision = mode.precision,
                  .suite = main.suite,
                  .target = main.target,
                  .architecture = main.architecture,
                  .peer = std::ranges::any_of(layers, &Record::peer),
                  .workload = main.workload,
                  .accuracy = {.probes_version = main.accuracy.probes_version},
                  .timing = {.testbed = main.timing.testbed}};
    if (const Row* bad = mode.first_bad()) {
      record.status = Status::failed;
      record.reason = fmt::format("the first bad layer is {}", bad->name);
      return record;
    }
    if (mode.budget_db && mode.snr_db < *mode.budget_db) {
      record.status = Status::failed;
      record.reason =
          fmt::format("{:.1f} dB is below the plan's {:g}", mode.snr_db, *mode.budget_db);
      return record;
    }
    std::uint64_t inputs = hash(mode.against);
    std::uint64_t outputs = 0;
    for (const Record& layer : layers) {
      inputs = hash(layer.accuracy.inputs, inputs);
      outputs = hash(layer.accuracy.outputs, outputs);
    }
    record.accuracy.cases = 1;
    record.accuracy.inputs = to_hex(inputs);
    record.accuracy.outputs = to_hex(outputs);
    record.accuracy.figures = {
        {"output", kOutputSamples, rounded(std::pow(10, -mode.snr_db / 20), 5)}};
    record.timing.time_ns = mode.time_ns;
    record.accuracy.snr_db = std::round(mode.snr_db * 10) / 10;
    return record;
  }

  const Session& session_;
  const Plan& plan_;
  Run run_;
};

}  // namespace

Run records_of(const Session& session, const std::vector<ModeReport>& modes) {
  Recorder recorder(session);
  for (const ModeReport& mode : modes) recorder.add(mode);
  return std::move(recorder).finish();
}

}  // namespace kg::model
