#include "results/findings.h"

#include <fmt/format.h>

#include "kernels/descriptor.h"
#include "results/report.h"

namespace kg {

std::optional<Finding> finding_of(const CaseDiff& one) {
  Finding finding{one.id, one.outcome(), "", ""};
  const auto add = [&](std::string_view label, const std::string& detail) {
    finding.label += fmt::format("{}{}", finding.label.empty() ? "" : ", ", label);
    finding.detail += (finding.detail.empty() ? "" : "; ") + detail;
  };
  const bool is_peers_gap =
      one.record().peer && (one.accuracy == Accuracy::added || one.accuracy == Accuracy::missing);
  if (one.accuracy && one.accuracy != Accuracy::same &&
      (!is_peers_gap || one.outcome() != Outcome::pass)) {
    add(name_of(*one.accuracy), one.detail);
  }
  if (one.time && is_timing_news(one)) add(name_of(one.time->timing), timing_detail(one));
  if (one.slower_prepare_from_ns) add("slower prepare", prepare_detail(one));
  return finding.label.empty() ? std::nullopt : std::optional(finding);
}

Findings findings_of(const Diff& diff, const Run& head) {
  Findings findings{diff.outcome, "", {}, {}};
  const std::string closing = diff_verdict(diff, head);
  for (const std::string_view line : split(closing, '\n')) {
    if (!line.empty()) findings.notes.emplace_back(line);
  }
  findings.headline = findings.notes.back();
  findings.notes.pop_back();
  for (const CaseDiff* one : worst_first(diff)) {
    if (auto finding = finding_of(*one)) findings.cases.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace kg
