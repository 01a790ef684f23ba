#include "results/report/findings.h"

#include <fmt/format.h>

#include "results/report/report.h"

namespace kg {

std::optional<Finding> finding_of(const CaseDiff& compared) {
  Finding finding{compared.id, compared.outcome(), "", ""};
  const auto add = [&](std::string_view label, const std::string& detail) {
    finding.label += fmt::format("{}{}", finding.label.empty() ? "" : ", ", label);
    finding.detail += (finding.detail.empty() ? "" : "; ") + detail;
  };
  const bool is_peers_gap = compared.record().peer && (compared.accuracy == Accuracy::added ||
                                                       compared.accuracy == Accuracy::missing);
  if (compared.accuracy && compared.accuracy != Accuracy::same &&
      (!is_peers_gap || compared.outcome() != Outcome::pass)) {
    add(name_of(*compared.accuracy), compared.detail);
  }
  if (compared.time && is_timing_news(compared))
    add(name_of(compared.time->timing), timing_detail(compared));
  if (compared.slower_prepare_from_ns) add("slower prepare", prepare_detail(compared));
  return finding.label.empty() ? std::nullopt : std::optional(finding);
}

Findings findings_of(const Diff& diff, const Run& head) {
  Findings findings{diff.outcome, verdict_line(diff), closing_notes(diff, head), {}};
  for (const CaseDiff* compared : worst_first(diff)) {
    if (auto finding = finding_of(*compared)) findings.cases.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace kg
