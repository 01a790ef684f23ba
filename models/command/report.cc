#include <fmt/format.h>

#include "base/table.h"
#include "models/command/comparison.h"

namespace kg::model {

static void fields(JsonWriter& writer, const Row& row) {
  const Layer& layer = row.layer;
  writer.required("name", row.name);
  writer.required("op", row.op);
  writer.required("variant", row.variant());
  writer.optional("problem", layer.problem);
  writer.required("status", row.status);
  writer.required("time_ns", row.time_ns);
  writer.optional("conversion_ns", row.conversion_ns);
  writer.required("kernel_db", layer.kernel_db);
  writer.required("format_db", layer.format_db);
  writer.required("isolated_db", layer.isolated_db);
  writer.required("accumulated_db", layer.accumulated_db);
  writer.optional("worst_z", layer.figures.worst_z);
  writer.optional("failures", layer.failures);
}

static void fields(JsonWriter& writer, const ModeReport& mode) {
  const Row* bad = mode.first_bad();
  writer.required("name", mode.name);
  writer.required("precision", mode.precision);
  writer.required("against", mode.against);
  writer.required("snr_db", mode.snr_db);
  writer.required("time_ns", mode.time_ns);
  writer.required("conversion_ns", mode.conversion_ns);
  writer.required("first_bad", bad != nullptr ? std::optional(bad->name) : std::nullopt);
  writer.required("replay",
                  bad != nullptr ? std::optional(bad->layer.failures[0].replay) : std::nullopt);
  writer.required("layers", mode.rows);
}

static void fields(JsonWriter& writer, const Comparison& comparison) {
  writer.required("model", comparison.model);
  writer.required("verdict", outcome_of(comparison.run));
  writer.required("incomplete", comparison.run.incomplete);
  writer.required("modes", comparison.modes);
  writer.required("records", comparison.run.records);
}

namespace {

std::string db_text(std::optional<double> db) {
  return !db ? "-" : *db >= kExactDb ? "exact" : fmt::format("{:.1f}", *db);
}

std::string layers_text(const ModeReport& mode) {
  Table table({"layer", "op", "variant", ">time", ">z", ">kernel dB", ">format dB", ">isolated dB",
               ">accumulated dB", "status"});
  for (const Row& row : mode.rows) {
    const Layer& layer = row.layer;
    table.add({row.name, row.op, row.variant(), row.time_ns ? time_text(*row.time_ns) : "-",
               layer.kernel_db && row.status == Status::ok
                   ? fmt::format("{:.2f}", layer.figures.worst_z)
                   : "-",
               db_text(layer.kernel_db), db_text(layer.format_db), db_text(layer.isolated_db),
               db_text(layer.accumulated_db),
               layer.available != nullptr ? std::string(name_of(row.status)) : ""});
  }
  return fmt::format("{}, against {}:\n{}\n", mode.name, mode.against, table.text());
}

std::string summary_text(const std::vector<ModeReport>& modes) {
  Table table({"mode", ">time", ">of it, conversions", ">output dB", ">layers on variants",
               ">on the reference"});
  for (const ModeReport& mode : modes) {
    const auto references = std::ranges::count(mode.rows, "reference", &Row::variant);
    table.add({mode.name, mode.time_ns ? time_text(*mode.time_ns) : "-",
               mode.time_ns && mode.conversion_ns > 0 ? time_text(mode.conversion_ns) : "-",
               db_text(mode.snr_db), std::to_string(std::ssize(mode.rows) - references),
               std::to_string(references)});
  }
  return table.text() + "\n";
}

}  // namespace

std::string comparison_text(const Comparison& comparison) {
  std::string text;
  for (const ModeReport& mode : comparison.modes) text += layers_text(mode);
  text += summary_text(comparison.modes);
  for (const ModeReport& mode : comparison.modes) {
    if (const Row* bad = mode.first_bad()) {
      const Failure& failure = bad->layer.failures.front();
      text += fmt::format("In {}, the first bad layer is {} ({} on {}):\n  {}\n  {}\n", mode.name,
                          printable(bad->name), bad->op, bad->variant(), printable(failure.text()),
                          printable(failure.replay));
    } else if (mode.budget_db && mode.snr_db < *mode.budget_db) {
      text += fmt::format("The plan reaches {:.1f} dB, below its budget of {:g}.\n", mode.snr_db,
                          *mode.budget_db);
    }
  }
  for (const auto* lines : {&comparison.run.notes, &comparison.run.incomplete}) {
    for (const std::string& line : *lines) text += printable(line) + "\n";
  }
  return text;
}

std::string comparison_json(const Comparison& comparison) { return to_json(comparison, true); }

}  // namespace kg::model
