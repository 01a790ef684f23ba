#include "results/report/comparison.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "base/table.h"
#include "results/format/record_json.h"
#include "results/report/report.h"

namespace kg {
namespace {

double time_of(const Record& record) { return record.timing.time_ns.value_or(0); }

// Kernels of one precision differ by chance in the last decibel.
bool beats(const Record& a, const Record& b) {
  constexpr double kEqualDecibels = 1;
  return time_of(a) < time_of(b) &&
         a.accuracy.snr_db.value_or(0) > b.accuracy.snr_db.value_or(0) - kEqualDecibels;
}

// One variant, or the best of one precision, over the shapes of a workload that it ran.
struct Total {
  std::string workload, op, variant;
  Index shapes = 0, of_shapes = 0, peer_shapes = 0;
  double time = 0;                        // Weighted by uses.
  double shared_time = 0, peer_time = 0;  // The same, over the shapes that a peer ran too.
  double logs = 0, worst = HUGE_VAL;

  void add(const Standing& standing) {
    const double weighted = time_of(*standing.record) * static_cast<double>(standing.record->uses);
    ++shapes;
    time += weighted;
    if (!standing.speed_up) return;
    ++peer_shapes;
    shared_time += weighted;
    peer_time += weighted * *standing.speed_up;
    logs += std::log(*standing.speed_up);
    worst = std::min(worst, *standing.speed_up);
  }
  std::optional<double> given_peers(double figure) const {
    return peer_shapes > 0 && std::isfinite(figure) ? std::optional(figure) : std::nullopt;
  }
  std::optional<double> speed_up() const { return given_peers(peer_time / shared_time); }
  std::optional<double> mean() const {
    return given_peers(std::exp(logs / static_cast<double>(peer_shapes)));
  }
};

void fields(JsonWriter& writer, const Total& total) {
  writer.required("workload", total.workload);
  writer.required("op", total.op);
  writer.required("variant", total.variant);
  writer.required("shapes", total.shapes);
  writer.required("of_shapes", total.of_shapes);
  writer.required("time_ns", total.time);
  writer.required("speed_up", total.speed_up());
  writer.required("geometric_mean", total.mean());
  writer.required("worst", total.given_peers(total.worst));
}

// A row for each variant on each op, and for the best of each precision on each op and on all.
std::vector<Total> totals_of(const std::vector<std::vector<Standing>>& problems) {
  std::map<std::tuple<std::string, std::string, std::string>, Total> totals;
  std::map<std::pair<std::string, std::string>, Index> shapes;
  std::map<std::string, std::set<std::string>> ops;
  const std::string all = "(all)";
  for (const auto& problem : problems) {
    const Record& first = *problem.front().record;
    ops[first.workload].insert(first.op);
    for (const std::string& op : {first.op, all}) ++shapes[{first.workload, op}];
    std::set<std::string> precisions;
    for (const Standing& standing : problem) {
      const Record& record = *standing.record;
      totals[{record.workload, record.op, record.variant}].add(standing);
      if (record.peer || !precisions.insert(record.precision).second) continue;
      for (const std::string& op : {record.op, all})
        totals[{record.workload, op, "best " + record.precision}].add(standing);
    }
  }
  std::vector<Total> rows;
  for (auto& [key, total] : totals) {
    std::tie(total.workload, total.op, total.variant) = key;
    total.of_shapes = shapes[{total.workload, total.op}];
    if (total.op != all || ops[total.workload].size() > 1) rows.push_back(total);
  }
  return rows;
}

std::string times(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.2f}x", *ratio) : "-";
}

std::string problem_table(const std::vector<Standing>& problem) {
  Table table({" ", "variant", ">time", ">+-", ">vs peer", ">roofline", ">SNR", ">prepare"});
  for (const auto& [record, speed_up, unbeaten] : problem) {
    const std::optional<double> snr = record->accuracy.snr_db;
    table.add({unbeaten ? "*" : "", record->variant, time_text(time_of(*record)),
               fmt::format("{:.1f}%", 100 * record->timing.time_margin),
               record->peer ? "peer" : times(speed_up),
               record->timing.roofline_ns > 0
                   ? fmt::format("{:.0f}%", 100 * record->timing.roofline_ns / time_of(*record))
                   : "-",
               snr ? fmt::format("{:.1f} dB", *snr) : "-",
               record->timing.prepare_ns > 0 ? time_text(record->timing.prepare_ns) : "-"});
  }
  const Record& first = *problem.front().record;
  return printable(
             fmt::format("{} {} {}{}", first.op, first.problem, first.name,
                         first.uses == 1 ? "" : fmt::format(" (used {} times)", first.uses))) +
         '\n' + table.text() + '\n';
}

struct Comparison {
  const Run& run;
  std::vector<Standing> records;
  std::vector<Total> totals;
};

void fields(JsonWriter& writer, const Comparison& comparison) {
  writer.required("format", kFormat);
  writer.required("commit", comparison.run.commit);
  writer.required("machine", comparison.run.machine);
  writer.required("notes", comparison.run.notes);
  writer.required("incomplete", comparison.run.incomplete);
  writer.required("records", comparison.records);
  writer.required("totals", comparison.totals);
}

}  // namespace

static void fields(JsonWriter& writer, const Standing& standing) {
  const Record& record = *standing.record;
  fields(writer, record);
  // A stored record leaves these two out at their defaults.
  if (!record.peer) writer.required("peer", false);
  if (!record.accuracy.snr_db) writer.required("snr_db", record.accuracy.snr_db);
  writer.required("speed_up", standing.speed_up);
  writer.required("unbeaten", standing.unbeaten);
}

std::vector<std::vector<Standing>> standings(const Run& run) {
  std::map<std::pair<std::string, std::string>, std::size_t> index;
  std::vector<std::vector<Standing>> problems;
  for (const Record& record : run.records) {
    if (!record.timing.time_ns) continue;
    const auto [entry, added] = index.try_emplace({record.op, record.problem}, problems.size());
    (added ? problems.emplace_back() : problems[entry->second]).push_back({&record, {}, true});
  }
  for (auto& problem : problems) {
    std::ranges::stable_sort(problem, {},
                             [](const Standing& standing) { return time_of(*standing.record); });
    for (Standing& standing : problem) {
      for (const Standing& other : problem) {
        standing.unbeaten &= !beats(*other.record, *standing.record);
        if (!standing.speed_up && other.record->peer &&
            other.record->precision == standing.record->precision) {
          standing.speed_up = time_of(*other.record) / time_of(*standing.record);
        }
      }
    }
  }
  return problems;
}

std::string comparison_report(const Run& run) {
  const auto problems = standings(run);
  std::string text;
  for (const auto& problem : problems) text += problem_table(problem);
  Table table(
      {"workload", "op", "variant", ">shapes", ">weighted time", ">vs peer", ">geomean", ">worst"});
  for (const Total& total : totals_of(problems)) {
    table.add({total.workload.empty() ? "-" : total.workload, total.op, total.variant,
               fmt::format("{}/{}", total.shapes, total.of_shapes), time_text(total.time),
               times(total.speed_up()), times(total.mean()),
               times(total.given_peers(total.worst))});
  }
  if (!problems.empty())
    text += table.text() + "* no other variant is both faster and as accurate\n\n";
  return text + run_verdict(run);
}

std::string comparison_json(const Run& run) {
  const auto problems = standings(run);
  std::map<const Record*, Standing> timed;
  for (const auto& problem : problems) {
    for (const Standing& standing : problem) timed.emplace(standing.record, standing);
  }
  Comparison comparison{run, {}, totals_of(problems)};
  for (const Record& record : run.records)
    comparison.records.push_back(timed.contains(&record) ? timed.at(&record)
                                                         : Standing{&record, {}, false});
  return to_json(comparison, true);
}

}  // namespace kg
