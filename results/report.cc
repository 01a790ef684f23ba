#include "results/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "results/stored_time.h"
#include "results/summary.h"
#include "results/table.h"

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

Verdict verdict_of(const CaseDiff& one) {
  if (one.outcome() == Outcome::pass) {
    if (one.head == nullptr) return Verdict::missing;
    if (one.head->is_failure()) return Verdict::known_failure;  // The base has that error too.
    return from_name<Verdict>(name_of(one.head->status)).value_or(Verdict::ok);
  }
  if (one.accuracy_outcome != one.outcome())
    return one.timing() == Timing::slower ? Verdict::slower : Verdict::inconclusive;
  if (one.accuracy == Accuracy::worse) return Verdict::less_accurate;
  if (one.accuracy == Accuracy::missing) return Verdict::missing;
  if (one.accuracy == Accuracy::added) return Verdict::added;
  return one.record().status == Status::crashed ? Verdict::crashed : Verdict::failed;
}

std::string verdict_line(const Diff& diff) {
  std::map<Verdict, Index> counts;
  for (const CaseDiff& one : diff.cases) {
    // A peer that only the base has is neither run nor wanted.
    if (one.head != nullptr || one.outcome() != Outcome::pass) ++counts[verdict_of(one)];
  }
  return fmt::format("{}: {}.\n", verdict_word(diff.outcome), counts_text(counts));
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
    const bool some_ran = std::ranges::any_of(
        run.records, [&](const Record& record) { return record.target == target && record.ran(); });
    text +=
        printable(fmt::format("{}{} was not verified at this commit{}.", some_ran ? "Part of " : "",
                              target == "cuda" ? "CUDA" : target, reasons[target])) +
        '\n';
  }
  return text;
}

std::string case_table(const Diff& diff) {
  Table table({"case", ">time", ">base", "change", "timing", "accuracy", "detail"});
  const auto time_of = [](const std::optional<double>& time) {
    return time ? time_text(*time) : "-";
  };
  for (const CaseDiff& one : diff.cases) {
    std::vector<std::string> details{one.detail, one.time ? one.time->detail : ""};
    if (one.slower_prepare_from_ns) details.push_back("slower prepare: " + prepare_detail(one));
    std::erase(details, "");
    table.add({one.id, one.head != nullptr ? time_of(one.head->time_ns) : "-", time_of(one.base_ns),
               one.time ? change_text(*one.time) : "-",
               std::string(one.time ? name_of(one.time->timing) : "-"),
               std::string(one.accuracy ? name_of(*one.accuracy) : name_of(one.head->status)),
               fmt::format("{}", fmt::join(details, "; "))});
  }
  return table.text() + '\n';
}

// The lines for the cases that have news, worst first. Whatever fails is named. Gaps come by the
// hundred, so only the first of each kind are.
class Attention {
 public:
  explicit Attention(const Diff& diff) {
    for (const CaseDiff* one : worst_first(diff)) {
      add_accuracy(*one);
      if (one->time && is_timing_news(*one)) {
        add(name_of(one->time->timing), *one, timing_detail(*one),
            one->time_outcome != Outcome::pass);
      }
      if (one->slower_prepare_from_ns) add("slower prepare", *one, prepare_detail(*one), false);
    }
    for (const auto& [label, count] : counts_) {
      if (count <= kGapsShown) continue;
      text_ += fmt::format("{}: {} more cases (--verbose lists them)\n", label, count - kGapsShown);
    }
  }

  const std::string& text() const { return text_; }

 private:
  void add_accuracy(const CaseDiff& one) {
    if (!one.accuracy || one.accuracy == Accuracy::same) return;
    const bool peer = one.record().peer && one.accuracy_outcome == Outcome::pass;
    const bool is_gap = one.accuracy == Accuracy::added || one.accuracy == Accuracy::missing;
    if (one.accuracy == Accuracy::failed) {
      text_ += failure_report(*one.head);
    } else if (!is_gap || !peer) {
      add(name_of(*one.accuracy), one, one.detail + (peer ? " (a peer: does not block)" : ""),
          !is_gap);
    }
  }

  void add(std::string_view label, const CaseDiff& one, const std::string& detail, bool always) {
    if (!always && ++counts_[label] > kGapsShown) return;
    text_ += printable(fmt::format("{} {}: {}", label, one.id, detail)) + '\n';
  }

  std::string text_;
  std::map<std::string_view, std::size_t> counts_;
};

std::string summary_of_times(const Diff& diff, bool paired) {
  const double shift = paired ? 1 : diff.shared_shift;
  std::map<Timing, Index> counts;
  double logs = 0;
  Index compared = 0;
  for (const CaseDiff& one : diff.cases) {
    if (!one.time || one.is_paired != paired) continue;
    ++counts[one.time->timing];
    if (one.time->timing == Timing::not_comparable || one.time->ratio <= 0) continue;
    logs += std::log(without_shift(one.time->ratio, shift));
    ++compared;
  }
  if (counts.empty()) return "";
  std::string text = fmt::format("{} times: {}", paired ? "Paired" : "Stored", counts_text(counts));
  if (compared > 0) {
    text += fmt::format("; geometric mean {}",
                        percent_text(std::exp(logs / static_cast<double>(compared))));
  }
  if (shift != 1)
    text += fmt::format(", apart from {} that the whole run shares", percent_text(shift));
  return text + ".\n";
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
  const Diff alone = against_nothing(run);
  return Attention(alone).text() + diff_verdict(alone, run);
}

std::string change_text(const TimeChange& change) {
  if (change.ratio == 0) return "-";
  if (change.highest == 0) return percent_text(change.ratio);
  return fmt::format("{} ({} to {})", percent_text(change.ratio), percent_text(change.lowest),
                     percent_text(change.highest));
}

std::string time_move_text(const CaseDiff& one) {
  if (!one.time) return "";
  return fmt::format("{}, {} from {}{}", change_text(*one.time),
                     time_text(one.head->time_ns.value_or(0)), time_text(one.base_ns.value_or(0)),
                     one.time->pairs > 0 ? fmt::format(", {} pairs", one.time->pairs) : "");
}

std::string timing_detail(const CaseDiff& one) {
  if (!one.time) return "";
  const TimeChange& time = *one.time;
  if (time.ratio == 0) return time.detail;
  return fmt::format("{}{}{}{}", time_move_text(one), time.detail.empty() ? "" : ": ", time.detail,
                     one.head->peer ? " (a peer: does not block)" : "");
}

std::string prepare_detail(const CaseDiff& one) {
  return fmt::format("{} from {} (does not block)", time_text(one.head->prepare_ns),
                     time_text(one.slower_prepare_from_ns.value_or(0)));
}

bool is_timing_news(const CaseDiff& one) {
  if (!one.time || one.time->timing == Timing::same) return false;
  return one.is_paired || one.head->is_foreign() || one.time_outcome != Outcome::pass ||
         one.time->timing == Timing::slower;
}

std::vector<const CaseDiff*> worst_first(const Diff& diff) {
  std::vector<const CaseDiff*> order;
  order.reserve(diff.cases.size());
  for (const CaseDiff& one : diff.cases) order.push_back(&one);
  std::ranges::stable_sort(order, std::greater(), [](const CaseDiff* one) {
    return std::tuple(one->outcome() == Outcome::fail, one->outcome() != Outcome::pass,
                      one->accuracy == Accuracy::failed, one->accuracy == Accuracy::worse,
                      one->time_ratio().value_or(0));
  });
  return order;
}

std::string accept_advice(const Diff& diff, const Run& head, const std::filesystem::path& run_file,
                          const std::filesystem::path& baseline) {
  const auto would_settle = [&](const CaseDiff& one) {
    if (one.accuracy_outcome != Outcome::pass) return true;
    if (one.accuracy == Accuracy::added && !one.head->peer) return true;
    if (!one.is_paired) return one.time_outcome != Outcome::pass;
    // Any other base is a build that no accepted value changes.
    return one.time_outcome != Outcome::pass && one.timing() == Timing::slower &&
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

std::string diff_verdict(const Diff& diff, const Run& head) {
  return summary_of_times(diff, true) + summary_of_times(diff, false) + lines("note", head.notes) +
         lines("incomplete", diff.incomplete) + absent_hardware(head, diff.unverified) +
         verdict_line(diff);
}

}  // namespace kg
