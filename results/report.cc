#include "results/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "results/summary.h"
#include "results/table.h"

namespace kg {
namespace {

constexpr std::size_t kFailuresShown = 3;
constexpr std::size_t kGapsShown = 8;

std::string status_counts(const Run& run) {
  std::map<Status, Index> counts;
  for (const Record& record : run.records) ++counts[record.status];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(status)));
  return parts.empty() ? "no case" : fmt::format("{}", fmt::join(parts, ", "));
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

std::string verdict(Outcome outcome, const Run& run) {
  const char* word = outcome == Outcome::pass   ? "PASS"
                     : outcome == Outcome::fail ? "FAIL"
                                                : "INCOMPLETE";
  return fmt::format("{}: {}.\n", word, status_counts(run));
}

std::string case_table(const Diff& diff) {
  Table table({"case", ">time", ">stored", "timing", "accuracy", "detail"});
  const auto time_of = [](const Record* record) {
    return record != nullptr && record->time_ns ? time_text(*record->time_ns) : "-";
  };
  for (const CaseDiff& one : diff.cases) {
    table.add({one.id, time_of(one.head), time_of(one.base),
               std::string(one.timing ? name_of(*one.timing) : "-"),
               std::string(one.accuracy ? name_of(*one.accuracy) : name_of(one.head->status)),
               one.detail});
  }
  return table.text() + '\n';
}

// Every failure and every drift is named. Gaps come by the hundred, so only the first are.
std::string attention(const Diff& diff) {
  std::string text;
  std::map<Accuracy, std::size_t> gaps;
  for (const CaseDiff& one : diff.cases) {
    if (!one.accuracy || one.accuracy == Accuracy::same) continue;
    const bool peer =
        (one.head != nullptr ? one.head : one.base)->peer && one.outcome == Outcome::pass;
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
  Table table({"case", ">time", ">throughput", ">worst z", "status", "note"});
  std::string failures;
  for (const Record& record : run.records) {
    if (record.status == Status::unavailable) continue;
    std::string note = record.is_failure() ? "" : record.reason;
    if (note.empty())
      note = record.problem == kEdges ? fmt::format("{} problems", record.cases) : record.name;
    const auto& time = record.time_ns;
    table.add({record.id(), time ? time_text(*time) : "-",
               time ? rate_text(record.operations, *time, record.precision == "int8") : "-",
               record.cases > 0 ? fmt::format("{:.2f}", record.worst_z()) : "-",
               std::string(name_of(record.status)), note});
    if (record.is_failure()) failures += failure_report(record);
  }
  return (run.records.empty() ? "" : table.text() + '\n') + failures + lines("note", run.notes) +
         lines("incomplete", run.incomplete) + absent_hardware(run, {}) +
         verdict(outcome_of(run), run);
}

std::string accept_advice(const Diff& diff, const std::filesystem::path& run_file,
                          const std::filesystem::path& baseline) {
  const auto would_settle = [](const CaseDiff& one) {
    return one.outcome != Outcome::pass || (one.accuracy == Accuracy::added && !one.head->peer);
  };
  if (std::ranges::none_of(diff.cases, would_settle)) return "";
  return fmt::format("To make these values the baseline{}: kernelgate accept {}{}\n",
                     run_file.empty() ? ", run again with --out RUN, then" : "",
                     run_file.empty() ? "RUN" : shell_word(run_file.string()),
                     baseline.empty() ? "" : " --baseline " + shell_word(baseline.string()));
}

std::string diff_report(const Diff& diff, const Run& head, bool every_case) {
  return (every_case ? case_table(diff) : "") + summary_table(diff) + attention(diff) +
         lines("note", head.notes) + lines("incomplete", diff.incomplete) +
         absent_hardware(head, diff.unverified) + verdict(diff.outcome, head);
}

}  // namespace kg
