// The data of layers.html.
#include <fmt/format.h>

#include "base/json.h"
#include "models/command/comparison.h"
#include "results/report/page/page.h"

namespace kg {

extern const std::string_view kLayersPage;

namespace model {
namespace {

struct PlottedLayer {
  const Row* row;
};

struct PlottedMode {
  const ModeReport* mode;
};

struct PlottedComparison {
  const Comparison* comparison;
};

void fields(JsonWriter& writer, const PlottedLayer& plotted) {
  const Row& row = *plotted.row;
  // An exact layer on the reference says nothing about any kernel.
  const auto shown = [&](std::optional<double> db) {
    return db >= kExactDb && row.layer.available == nullptr ? std::nullopt : db;
  };
  writer.required("label", fmt::format("{}: {} on {}", row.name, row.op, row.variant()));
  writer.required("isBad", is_failure(row.status));
  writer.required("accumulated", shown(row.layer.accumulated_db));
  writer.required("isolated", shown(row.layer.isolated_db));
}

void fields(JsonWriter& writer, const PlottedMode& plotted) {
  const ModeReport& mode = *plotted.mode;
  const Row* bad = mode.first_bad();
  std::vector<PlottedLayer> layers;
  layers.reserve(mode.rows.size());
  for (const Row& row : mode.rows) layers.push_back({&row});
  writer.required("name", mode.name);
  writer.required("summary",
                  fmt::format("{:.1f} dB against {}{}", mode.snr_db, mode.against,
                              bad != nullptr ? "; the first bad layer is " + bad->name : ""));
  writer.required("layers", layers);
}

void fields(JsonWriter& writer, const PlottedComparison& plotted) {
  const Comparison& comparison = *plotted.comparison;
  std::vector<PlottedMode> modes;
  modes.reserve(comparison.modes.size());
  for (const ModeReport& mode : comparison.modes) modes.push_back({&mode});
  writer.required("model", comparison.model);
  writer.required("modes", modes);
  writer.required("table", comparison_text(comparison));
}

}  // namespace

std::string comparison_page(const Comparison& comparison) {
  return page_with_data(kLayersPage, to_json(PlottedComparison{&comparison}));
}

}  // namespace model
}  // namespace kg
