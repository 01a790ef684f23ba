// `model compare`.
#pragma once
#include "models/command/session.h"

namespace kg::model {

struct Row {
  std::string name, op;
  Layer layer;
  std::optional<double> time_ns = {};
  double conversion_ns = 0;
  Status status = Status::ok;

  // Or "reference", or "fused".
  std::string variant() const {
    return layer.available != nullptr ? layer.available->name
           : layer.is_fused           ? "fused"
                                      : "reference";
  }
};

struct ModeReport {
  std::string name, precision;
  std::string against = "fp64";
  double snr_db = 0;
  std::optional<double> budget_db = {};  // Of a plan.
  std::optional<double> time_ns = {};    // Of kernels and conversions.
  double conversion_ns = 0;
  std::vector<Row> rows = {};

  // Null if there is none.
  const Row* first_bad() const;
};

struct Comparison {
  std::string model;
  std::vector<ModeReport> modes;
  Run run;
};

// Writes the tensors that replay a failure, and any that --dump asks for.
ModeReport report_on(Session& session, Pass pass);
// A record for each mode, and for each layer that ran on a variant.
Run records_of(const Session& session, const std::vector<ModeReport>& modes);

Comparison compare_modes(Session& session);

std::string comparison_text(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);
// Error by depth, as one page.
std::string comparison_page(const Comparison& comparison);

}  // namespace kg::model
