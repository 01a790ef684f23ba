#include "results/report/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/table.h"
#include "results/gate/stored_time.h"
#include "results/report/summary.h"

namespace kg {
namespace {

constexpr std::size_t kFailuresShown = 3;
constexpr std::size_t kGapsShown = 8;

std::string percent_text(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

template <class Kind>
std::string counts_text(const std::map<Kind, Index>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [kind, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(kind)));
  return parts.empty() ? "no case" : fmt::format("{}", fmt::join(parts, ", "));
}

// What a case is counted as, worst first.
enum class Verdict : std::uint8_t {
  crashed,
  failed,
  less_accurate,
  slower,
  missing,
  added,
  inconclusive,
  ok,
  known_failure,
  unsupported,
  unavailable
};
constexpr auto names_of(Verdict) {
  return std::array{"crashed",      "failed", "less accurate", "slower",      "missing",    "new",
                    "inconclusive", "ok",     "known_failure", "unsupported", "unavailable"};
}

Verdict verdict_of(const CaseDiff& compared) {
  if (compared.outcome() == Outcome::pass) {
    if (compared.head == nullptr) return Verdict::missing;
    if (compared.head->is_failure()) return Verdict::known_failure;  // The base has that error too.
    if (compared.head->status == Status::known_failure) return Verdict::known_failure;
    if (compared.head->status == Status::unsupported) return Verdict::unsupported;
    return compared.head->status == Status::unavailable ? Verdict::unavailable : Verdict::ok;
  }
  if (compared.accuracy_outcome != compared.outcome())
    return compared.timing() == Timing::slower ? Verdict::slower : Verdict::inconclusive;
  if (compared.accuracy == Accuracy::worse) return Verdict::less_accurate;
  if (compared.accuracy == Accuracy::missing) return Verdict::missing;
  if (compared.accuracy == Accuracy::added) return Verdict::added;
  return compared.record().status == Status::crashed ? Verdict::crashed : Verdict::failed;
}

std::vector<std::string> absent_hardware(const Run& run, std::vector<std::string> targets) {
  std::map<std::string, std::string> reasons;
  for (const Record& record : run.records) {
    if (record.status != Status::unavailable) continue;
    reasons[record.target] = " (" + record.reason + ")";
    targets.push_back(record.target);
  }
  std::vector<std::string> notes;
  for (const std::string& target : std::set(targets.begin(), targets.end())) {
    const bool some_ran = std::ranges::any_of(
        run.records, [&](const Record& record) { return record.target == target && record.ran(); });
    notes.push_back(fmt::format("{}{} was not verified at this commit{}.",
                                some_ran ? "Part of " : "", target == "cuda" ? "CUDA" : target,
                                reasons[target]));
  }
  return notes;
}

// For those that passed on under a tenth of what their op has designed.
std::vector<std::string> narrow_sweeps(const Run& run) {
  std::vector<std::string> notes;
  for (const Record& record : run.records) {
    const AccuracyResult& accuracy = record.accuracy;
    if (record.status == Status::ok && 10 * accuracy.cases < accuracy.designed_cases)
      notes.push_back(fmt::format("note: {} ran {}", record.id(),
                                  sweep_size_text(accuracy.cases, accuracy.designed_cases)));
  }
  return notes;
}

std::string case_table(const Diff& diff) {
  Table table({"case", ">time", ">base", "change", "timing", "accuracy", "detail"});
  const auto time_of = [](const std::optional<double>& time) {
    return time ? time_text(*time) : "-";
  };
  for (const CaseDiff& compared : diff.cases) {
    std::vector<std::string> details{compared.detail, compared.time ? compared.time->detail : ""};
    if (compared.slower_prepare_from_ns)
      details.push_back("slower prepare: " + prepare_detail(compared));
    std::erase(details, "");
    table.add({compared.id, compared.head != nullptr ? time_of(compared.head->timing.time_ns) : "-",
               time_of(compared.base_ns), compared.time ? change_text(*compared.time) : "-",
               std::string(compared.time ? name_of(compared.time->timing) : "-"),
               std::string(compared.accuracy ? name_of(*compared.accuracy)
                                             : name_of(compared.record().status)),
               fmt::format("{}", fmt::join(details, "; "))});
  }
  return table.text() + '\n';
}

// The lines for the cases that have news, worst first. Whatever fails is named. Gaps come by the
// hundred, so only the first of each kind are.
class Attention {
 public:
  explicit Attention(const Diff& diff) {
    for (const CaseDiff* compared : worst_first(diff)) {
      add_accuracy(*compared);
      if (compared->time && is_timing_news(*compared)) {
        add(name_of(compared->time->timing), *compared, timing_detail(*compared),
            compared->time_outcome != Outcome::pass);
      }
      if (compared->slower_prepare_from_ns)
        add("slower prepare", *compared, prepare_detail(*compared), false);
    }
    for (const auto& [label, count] : counts_) {
      if (count <= kGapsShown) continue;
      text_ += fmt::format("{}: {} more cases (--verbose lists them)\n", label, count - kGapsShown);
    }
  }

  const std::string& text() const { return text_; }

 private:
  void add_accuracy(const CaseDiff& compared) {
    if (!compared.accuracy || compared.accuracy == Accuracy::same) return;
    const bool peer = compared.record().peer && compared.accuracy_outcome == Outcome::pass;
    const bool is_gap =
        compared.accuracy == Accuracy::added || compared.accuracy == Accuracy::missing;
    if (compared.accuracy == Accuracy::failed) {
      text_ += failure_report(*compared.head);
    } else if (!is_gap || !peer) {
      add(name_of(*compared.accuracy), compared,
          compared.detail + (peer ? " (a peer: does not block)" : ""), !is_gap);
    }
  }

  void add(std::string_view label, const CaseDiff& compared, const std::string& detail,
           bool always) {
    if (!always && ++counts_[label] > kGapsShown) return;
    text_ += printable(fmt::format("{} {}: {}", label, compared.id, detail)) + '\n';
  }

  std::string text_;
  std::map<std::string_view, std::size_t> counts_;
};

std::string summary_of_times(const Diff& diff, bool paired) {
  const double shift = paired ? 1 : diff.shared_shift;
  std::map<Timing, Index> counts;
  double logs = 0;
  Index ratios = 0;
  for (const CaseDiff& compared : diff.cases) {
    if (!compared.time || compared.is_paired != paired) continue;
    ++counts[compared.time->timing];
    if (compared.time->timing == Timing::not_comparable || compared.time->ratio <= 0) continue;
    logs += std::log(without_shift(compared.time->ratio, shift));
    ++ratios;
  }
  if (counts.empty()) return "";
  std::string text = fmt::format("{} times: {}", paired ? "Paired" : "Stored", counts_text(counts));
  if (ratios > 0) {
    text += fmt::format("; geometric mean {}",
                        percent_text(std::exp(logs / static_cast<double>(ratios))));
  }
  if (shift != 1)
    text += fmt::format(", apart from {} that the whole run shares", percent_text(shift));
  return text + ".";
}

}  // namespace

std::string failure_report(const Record& record) {
  std::string text = fmt::format("{} {}\n", name_of(record.status), printable(record.id()));
  if (record.is_foreign()) text += fmt::format("  {}\n", printable(record.reason));
  std::set<std::string> problems;
  for (const Failure& failure : record.accuracy.failures) {
    if (failure.known || !problems.insert(failure.problem).second) continue;
    if (problems.size() > kFailuresShown) continue;
    text +=
        fmt::format("  {}\n    replay: {}\n", printable(failure.text()), printable(failure.replay));
  }
  if (problems.size() > kFailuresShown) {
    text += fmt::format("  and {} more problems\n", problems.size() - kFailuresShown);
  }
  const auto crash = std::ranges::find_if(record.accuracy.failures, [](const Failure& failure) {
    return failure.kind == FailureKind::crash && !failure.known;
  });
  if (crash != record.accuracy.failures.end() && !record.suite.empty())
    text += printable(fmt::format("  to debug it, start the suite itself: {} --in-process {}",
                                  shell_word(record.suite),
                                  shell_word(record.variant_id() + "/" + crash->problem))) +
            '\n';
  if (!record.accuracy.hint.empty()) text += fmt::format("  {}\n", printable(record.accuracy.hint));
  return text;
}

std::string run_report(const Run& run) {
  Table table({"case", ">time", ">throughput", ">prepare", ">worst z", "status", "note"});
  for (const Record& record : run.records) {
    if (record.status == Status::unavailable) continue;
    std::string note = record.is_failure() ? "" : record.reason;
    if (note.empty())
      note = record.problem == kEdges
                 ? (record.is_failure() ? "passed " : "") +
                       sweep_size_text(record.accuracy.cases, record.accuracy.designed_cases)
                 : record.name;
    const auto& time = record.timing.time_ns;
    table.add({record.id(), time ? time_text(*time) : "-",
               time ? rate_text(record.timing.operations, *time, record.precision == "int8") : "-",
               record.timing.prepare_ns > 0 ? time_text(record.timing.prepare_ns) : "-",
               record.accuracy.cases > 0 ? fmt::format("{:.2f}", record.worst_z()) : "-",
               std::string(name_of(record.status)), note});
  }
  return (run.records.empty() ? "" : table.text() + '\n') + run_verdict(run);
}

std::string run_verdict(const Run& run) {
  const Diff alone = against_nothing(run);
  return Attention(alone).text() + diff_verdict(alone, run);
}

std::string change_text(const TimeChange& change) {
  if (change.ratio == 0) return "-";
  if (change.highest == 0) return percent_text(change.ratio);
  return fmt::format("{} ({} to {})", percent_text(change.ratio), percent_text(change.lowest),
                     percent_text(change.highest));
}

std::string time_move_text(const CaseDiff& compared) {
  if (!compared.time) return "";
  return fmt::format(
      "{}, {} from {}{}", change_text(*compared.time),
      time_text(compared.head->timing.time_ns.value_or(0)), time_text(compared.base_ns.value_or(0)),
      compared.time->pairs > 0 ? fmt::format(", {} pairs", compared.time->pairs) : "");
}

std::string timing_detail(const CaseDiff& compared) {
  if (!compared.time) return "";
  const TimeChange& time = *compared.time;
  if (time.ratio == 0) return time.detail;
  return fmt::format("{}{}{}{}", time_move_text(compared), time.detail.empty() ? "" : ": ",
                     time.detail, compared.head->peer ? " (a peer: does not block)" : "");
}

std::string prepare_detail(const CaseDiff& compared) {
  return fmt::format("{} from {} (does not block)", time_text(compared.head->timing.prepare_ns),
                     time_text(compared.slower_prepare_from_ns.value_or(0)));
}

bool is_timing_news(const CaseDiff& compared) {
  if (!compared.time || compared.time->timing == Timing::same) return false;
  return compared.is_paired || compared.head->is_foreign() ||
         compared.time_outcome != Outcome::pass || compared.time->timing == Timing::slower;
}

std::vector<const CaseDiff*> worst_first(const Diff& diff) {
  std::vector<const CaseDiff*> order;
  order.reserve(diff.cases.size());
  for (const CaseDiff& compared : diff.cases) order.push_back(&compared);
  std::ranges::stable_sort(order, std::greater(), [](const CaseDiff* compared) {
    return std::tuple(compared->outcome() == Outcome::fail, compared->outcome() != Outcome::pass,
                      compared->accuracy == Accuracy::failed, compared->accuracy == Accuracy::worse,
                      compared->time_ratio().value_or(0));
  });
  return order;
}

std::string accept_advice(const Diff& diff, const Run& head, const std::filesystem::path& run_file,
                          const std::filesystem::path& baseline) {
  const auto would_settle = [&](const CaseDiff& compared) {
    if (compared.accuracy_outcome != Outcome::pass) return true;
    if (compared.accuracy == Accuracy::added && !compared.head->peer) return true;
    if (!compared.is_paired) return compared.time_outcome != Outcome::pass;
    // Any other base is a build that no accepted value changes.
    return compared.time_outcome != Outcome::pass && compared.timing() == Timing::slower &&
           head.against == kAgainstBaseline;
  };
  if (std::ranges::none_of(diff.cases, would_settle)) return "";
  return fmt::format("To make these values the baseline{}: kernelgate accept {}{}\n",
                     run_file.empty() ? ", run again with --out RUN, then" : "",
                     run_file.empty() ? "RUN" : shell_word(run_file.string()),
                     baseline.empty() ? "" : " --baseline " + shell_word(baseline.string()));
}

std::string diff_report(const Diff& diff, const Run& head, bool every_case) {
  every_case |= std::ranges::any_of(head.records, &Record::is_foreign);
  return (every_case ? case_table(diff) : "") + summary_table(diff) + Attention(diff).text() +
         diff_verdict(diff, head);
}

std::string verdict_line(const Diff& diff) {
  std::map<Verdict, Index> counts;
  for (const CaseDiff& compared : diff.cases) {
    // A peer that only the base has is neither run nor wanted.
    if (compared.head != nullptr || compared.outcome() != Outcome::pass)
      ++counts[verdict_of(compared)];
  }
  return fmt::format("{}: {}.", verdict_word(diff.outcome), counts_text(counts));
}

std::vector<std::string> closing_notes(const Diff& diff, const Run& head) {
  std::vector<std::string> notes{summary_of_times(diff, true), summary_of_times(diff, false)};
  std::erase(notes, "");
  for (const std::string& note : head.notes) notes.push_back("note: " + note);
  notes.append_range(narrow_sweeps(head));
  for (const std::string& gap : diff.incomplete) notes.push_back("incomplete: " + gap);
  notes.append_range(absent_hardware(head, diff.unverified));
  for (std::string& note : notes) note = printable(note);
  return notes;
}

std::string diff_verdict(const Diff& diff, const Run& head) {
  std::string text;
  for (const std::string& note : closing_notes(diff, head)) text += note + '\n';
  return text + verdict_line(diff) + '\n';
}

}  // namespace kg
