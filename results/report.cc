#include "results/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "results/summary.h"
#include "results/table.h"

namespace kg {
namespace {

constexpr std::size_t kFailuresShown = 3;
constexpr std::size_t kGapsShown = 8;

template <class Kind>
std::string counts_text(const std::map<Kind, Index>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [kind, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(kind)));
  return parts.empty() ? "no case" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string status_counts(const Run& run) {
  std::map<Status, Index> counts;
  for (const Record& record : run.records) ++counts[record.status];
  return counts_text(counts);
}

std::string lines(std::string_view label, const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) all += fmt::format("{}: {}\n", label, printable(text));
  return all;
}

std::string absent_hardware(const Run& run, std::vector<std::string> targets) {
  std::map<std::string, std::string> reasons;
  for (const Record& record : run.records) {
    if (record.status != Status::unavailable) continue;
    reasons[record.target] = " (" + record.reason + ")";
    targets.push_back(record.target);
  }
  std::string text;
  for (const std::string& target : std::set(targets.begin(), targets.end())) {
    text += printable(fmt::format("{} was not verified at this commit{}.",
                                  target == "cuda" ? "CUDA" : target, reasons[target])) +
            '\n';
  }
  return text;
}

std::string verdict(Outcome outcome, const Run& run, std::string_view why = "") {
  return fmt::format("{}: {}{}.\n", verdict_word(outcome), why, status_counts(run));
}

std::string case_table(const Diff& diff) {
  Table table({"case", ">time", ">base", "change", "timing", "accuracy", "detail"});
  const auto time_of = [](const std::optional<double>& time) {
    return time ? time_text(*time) : "-";
  };
  for (const CaseDiff& one : diff.cases) {
    const std::string timing_detail = one.time ? one.time->detail : "";
    table.add(
        {one.id, one.head != nullptr ? time_of(one.head->time_ns) : "-", time_of(one.base_ns),
         one.time ? change_text(*one.time) : "-",
         std::string(one.time ? name_of(one.time->timing) : "-"),
         std::string(one.accuracy ? name_of(*one.accuracy) : name_of(one.head->status)),
         one.detail + (one.detail.empty() || timing_detail.empty() ? "" : "; ") + timing_detail});
  }
  return table.text() + '\n';
}

// Whatever blocks is named, and the first few of each other kind that is news.
std::string timing_attention(const Diff& diff) {
  std::string text;
  std::map<Timing, std::size_t> shown;
  for (const CaseDiff* one : worst_first(diff)) {
    if (!one->time || !is_timing_news(*one)) continue;
    const TimeChange& time = *one->time;
    const bool blocks = one->outcome != Outcome::pass && time.timing == Timing::slower;
    if (!blocks && ++shown[time.timing] > kGapsShown) continue;
    text +=
        printable(fmt::format("{} {}: {}", name_of(time.timing), one->id, timing_detail(*one))) +
        '\n';
  }
  return text;
}

// Every failure and every drift is named. Gaps come by the hundred, so only the first are.
std::string attention(const Diff& diff) {
  std::string text;
  std::map<Accuracy, std::size_t> gaps;
  for (const CaseDiff& one : diff.cases) {
    if (!one.accuracy || one.accuracy == Accuracy::same) continue;
    const bool peer = one.record().peer && one.outcome == Outcome::pass;
    const bool is_gap = one.accuracy == Accuracy::added || one.accuracy == Accuracy::missing;
    if (one.accuracy == Accuracy::failed) {
      text += failure_report(*one.head);
    } else if (!is_gap || (!peer && ++gaps[*one.accuracy] <= kGapsShown)) {
      text += printable(fmt::format("{} {}: {}{}", name_of(*one.accuracy), one.id, one.detail,
                                    peer ? " (a peer: does not block)" : "")) +
              '\n';
    }
  }
  for (const auto& [accuracy, count] : gaps) {
    if (count <= kGapsShown) continue;
    text += fmt::format("{}: {} more cases (--verbose lists them)\n", name_of(accuracy),
                        count - kGapsShown);
  }
  return text;
}

}  // namespace

std::string failure_report(const Record& record) {
  std::string text = fmt::format("{} {}\n", name_of(record.status), printable(record.id()));
  if (record.is_foreign()) text += fmt::format("  {}\n", printable(record.reason));
  std::set<std::string> problems;
  for (const Failure& failure : record.failures) {
    if (failure.known || !problems.insert(failure.problem).second) continue;
    if (problems.size() > kFailuresShown) continue;
    text +=
        fmt::format("  {}\n    replay: {}\n", printable(failure.text()), printable(failure.replay));
  }
  if (problems.size() > kFailuresShown) {
    text += fmt::format("  and {} more problems\n", problems.size() - kFailuresShown);
  }
  if (!record.hint.empty()) text += fmt::format("  {}\n", printable(record.hint));
  return text;
}

std::string run_report(const Run& run) {
  Table table({"case", ">time", ">throughput", ">prepare", ">worst z", "status", "note"});
  for (const Record& record : run.records) {
    if (record.status == Status::unavailable) continue;
    std::string note = record.is_failure() ? "" : record.reason;
    if (note.empty())
      note = record.problem == kEdges ? fmt::format("{} problems", record.cases) : record.name;
    const auto& time = record.time_ns;
    table.add({record.id(), time ? time_text(*time) : "-",
               time ? rate_text(record.operations, *time, record.precision == "int8") : "-",
               record.prepare_ns > 0 ? time_text(record.prepare_ns) : "-",
               record.cases > 0 ? fmt::format("{:.2f}", record.worst_z()) : "-",
               std::string(name_of(record.status)), note});
  }
  return (run.records.empty() ? "" : table.text() + '\n') + run_verdict(run);
}

std::string run_verdict(const Run& run) {
  std::string failures;
  for (const Record& record : run.records) {
    if (record.is_failure()) failures += failure_report(record);
  }
  return failures + lines("note", run.notes) + lines("incomplete", run.incomplete) +
         absent_hardware(run, {}) + verdict(outcome_of(run), run);
}

std::string change_text(const TimeChange& change) {
  if (change.ratio == 0) return "-";
  const auto percent = [](double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); };
  if (change.highest == 0) return percent(change.ratio);
  return fmt::format("{} ({} to {})", percent(change.ratio), percent(change.lowest),
                     percent(change.highest));
}

std::string timing_detail(const CaseDiff& one) {
  if (!one.time) return "";
  const TimeChange& time = *one.time;
  if (time.ratio == 0) return time.detail;
  return fmt::format("{}, {} from {}{}{}{}{}", change_text(time),
                     time_text(one.head->time_ns.value_or(0)), time_text(one.base_ns.value_or(0)),
                     time.pairs > 0 ? fmt::format(", {} pairs", time.pairs) : "",
                     time.detail.empty() ? "" : ": ", time.detail,
                     one.head->peer ? " (a peer: does not block)" : "");
}

bool is_timing_news(const CaseDiff& one) {
  if (!one.time || one.time->timing == Timing::same) return false;
  const bool is_paired = one.head->paired && one.time == one.head->paired->change;
  return is_paired || one.head->is_foreign() ||
         (one.outcome != Outcome::pass && one.time->timing == Timing::slower);
}

std::string timing_summary(const Diff& diff) {
  std::map<Timing, Index> counts;
  double logs = 0;
  Index compared = 0;
  bool is_paired = false;
  for (const CaseDiff& one : diff.cases) {
    if (!one.time) continue;
    ++counts[one.time->timing];
    is_paired |= one.time->pairs > 0;
    if (one.time->timing == Timing::not_comparable) continue;
    logs += std::log(one.time->ratio);
    ++compared;
  }
  if (counts.empty()) return "";
  return fmt::format("{} times: {}{}.\n", is_paired ? "Paired" : "Stored", counts_text(counts),
                     compared == 0
                         ? ""
                         : fmt::format("; geometric mean {:+.1f}%",
                                       100 * std::expm1(logs / static_cast<double>(compared))));
}

std::vector<const CaseDiff*> worst_first(const Diff& diff) {
  std::vector<const CaseDiff*> order;
  order.reserve(diff.cases.size());
  for (const CaseDiff& one : diff.cases) order.push_back(&one);
  std::ranges::stable_sort(order, std::greater(), [](const CaseDiff* one) {
    return std::tuple(one->outcome == Outcome::fail, one->outcome != Outcome::pass,
                      one->accuracy == Accuracy::failed, one->accuracy == Accuracy::worse,
                      one->time_ratio().value_or(0));
  });
  return order;
}

std::string accept_advice(const Diff& diff, const std::filesystem::path& run_file,
                          const std::filesystem::path& baseline) {
  const auto would_settle = [](const CaseDiff& one) {
    // A paired slowdown is against a build, which no accepted value changes.
    if (one.accuracy == Accuracy::same && one.time && one.time->pairs > 0) return false;
    return one.outcome != Outcome::pass || (one.accuracy == Accuracy::added && !one.head->peer);
  };
  if (std::ranges::none_of(diff.cases, would_settle)) return "";
  return fmt::format("To make these values the baseline{}: kernelgate accept {}{}\n",
                     run_file.empty() ? ", run again with --out RUN, then" : "",
                     run_file.empty() ? "RUN" : shell_word(run_file.string()),
                     baseline.empty() ? "" : " --baseline " + shell_word(baseline.string()));
}

std::string diff_report(const Diff& diff, const Run& head, bool every_case) {
  every_case |= std::ranges::any_of(head.records, &Record::is_foreign);
  return (every_case ? case_table(diff) : "") + summary_table(diff) + attention(diff) +
         timing_attention(diff) + diff_verdict(diff, head);
}

std::string diff_verdict(const Diff& diff, const Run& head) {
  std::map<std::string_view, Index> causes;
  for (const CaseDiff& one : diff.cases) {
    if (one.outcome == Outcome::pass) continue;
    if (one.timing() == Timing::slower) ++causes["slower"];
    if (one.accuracy == Accuracy::worse) ++causes["less accurate"];
    if (one.accuracy == Accuracy::added || one.accuracy == Accuracy::missing)
      ++causes[name_of(*one.accuracy)];
  }
  std::string why;
  for (const auto& [cause, count] : causes)
    why += fmt::format("{} {}{}", count, cause, cause == causes.rbegin()->first ? "; " : ", ");
  return timing_summary(diff) + lines("note", head.notes) + lines("incomplete", diff.incomplete) +
         absent_hardware(head, diff.unverified) + verdict(diff.outcome, head, why);
}

}  // namespace kg
