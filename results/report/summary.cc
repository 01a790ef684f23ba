#include "results/report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/table.h"

namespace kg {
namespace {

struct Totals {
  std::map<std::string, double> times;  // By problem.
  double time = 0, operations = 0, stored = 0;
  bool all_stored = true, same_testbed = true;
};

class SummaryRow {
 public:
  void add(const CaseDiff& compared) {
    outcome_ = worse_of(outcome_, compared.outcome());
    if (compared.head == nullptr) return;
    const Record& head = *compared.head;
    ran_ |= head.ran();
    available_ |= head.status != Status::unavailable;
    worst_z_ = std::max(worst_z_, head.worst_z());
    if (!head.timing.time_ns || head.uses == 0 || head.problem == kEdges) return;
    Totals& totals = (head.peer ? peers_ : own_)[head.variant];
    totals.times[head.problem] = *head.timing.time_ns;
    totals.time += *head.timing.time_ns;
    totals.operations += head.timing.operations;
    totals.all_stored &= compared.base_ns.has_value();
    totals.same_testbed &= compared.timing() != Timing::not_comparable;
    totals.stored += compared.base_ns.value_or(0);
  }

  std::vector<std::string> cells(const std::string& op, const std::string& precision) const {
    std::vector<std::string> cells{op, precision, "-", "-", "-", "-", "-", "-", verdict()};
    if (ran_) cells[7] = fmt::format("{:.2f}", worst_z_);
    if (const auto* best = fastest()) {
      const auto& [variant, totals] = *best;
      cells[2] = variant;
      cells[3] = time_text(totals.time);
      if (totals.all_stored) cells[4] = time_text(totals.stored) + (totals.same_testbed ? "" : "*");
      cells[5] = rate_text(totals.operations, totals.time, precision == "int8");
      if (!own_.empty()) cells[6] = speed_over_peers(totals);
    }
    return cells;
  }

  bool shows_other_testbed() const {
    const auto* best = fastest();
    return best != nullptr && best->second.all_stored && !best->second.same_testbed;
  }

 private:
  // Among those that ran the most problems, since totals over different problems do not compare.
  const std::pair<const std::string, Totals>* fastest() const {
    const auto& variants = own_.empty() ? peers_ : own_;
    if (variants.empty()) return nullptr;
    return &*std::ranges::min_element(variants, {}, [](const auto& entry) {
      return std::pair(-std::ssize(entry.second.times), entry.second.time);
    });
  }

  // The geometric mean, against the fastest peer on each problem that both ran.
  std::string speed_over_peers(const Totals& totals) const {
    double logs = 0;
    int count = 0;
    for (const auto& [problem, time] : totals.times) {
      double best = HUGE_VAL;
      for (const auto& [variant, peer] : peers_) {
        if (peer.times.contains(problem)) best = std::min(best, peer.times.at(problem));
      }
      if (best == HUGE_VAL) continue;
      logs += std::log(best / time);
      ++count;
    }
    return count == 0 ? "-" : fmt::format("{:.2f}x", std::exp(logs / count));
  }

  std::string verdict() const {
    if (outcome_ == Outcome::fail) return "FAIL";
    if (outcome_ == Outcome::incomplete) return "incomplete";
    return ran_ ? "pass" : available_ ? "unsupported" : "unavailable";
  }

  std::map<std::string, Totals> own_, peers_;  // By variant.
  Outcome outcome_ = Outcome::pass;
  bool ran_ = false, available_ = false;
  double worst_z_ = 0;
};

}  // namespace

std::string summary_table(const Diff& diff) {
  std::map<std::pair<std::string, std::string>, SummaryRow> rows;
  for (const CaseDiff& compared : diff.cases) {
    if (compared.head == nullptr && compared.outcome() == Outcome::pass) continue;
    const Record& record = compared.record();
    if (record.is_foreign()) continue;
    rows[{record.op, record.precision}].add(compared);
  }
  if (rows.empty()) return "";
  Table table({"op", "precision", "fastest", ">time", ">base", ">throughput", ">vs peer",
               ">error (z<=5)", "verdict"});
  bool other_testbed = false;
  for (const auto& [key, row] : rows) {
    table.add(row.cells(key.first, key.second));
    other_testbed |= row.shows_other_testbed();
  }
  return table.text() + (other_testbed ? "* stored on another testbed: not comparable\n\n" : "\n");
}

}  // namespace kg
