// Runs and diffs as text for people.
#pragma once
#include <string>

#include "results/gate/diff.h"

namespace kg {

// The first failures of a record that nothing excuses, each with the command that replays it.
std::string failure_report(const Record& record);

// A row for each case that ran, then the failures and a count by status.
std::string run_report(const Run& run);

// The end of that: failures, notes and the verdict.
std::string run_verdict(const Run& run);

// Such as "+5.2% (+4.8% to +5.5%)".
std::string change_text(const TimeChange& change);
// The change with its two times, and any reason.
std::string timing_detail(const CaseDiff& compared);
// The same without the reason.
std::string time_move_text(const CaseDiff& compared);
// For a case whose `prepare` has become much slower.
std::string prepare_detail(const CaseDiff& compared);
// Whether its timing is worth a line. Our own stored times that pass are not.
bool is_timing_news(const CaseDiff& compared);
// What fails, then what is incomplete; among equals, wrong results, then the largest slowdown.
std::vector<const CaseDiff*> worst_first(const Diff& diff);

// A row for each op and precision, then every case that needs attention, then the verdict.
// With `every_case`, a row for each case comes first.
std::string diff_report(const Diff& diff, const Run& head, bool every_case);

// The verdict, which counts each case once.
std::string verdict_line(const Diff& diff);
// What is said just before it, a line each: the count of timings, notes, gaps and absent hardware.
std::vector<std::string> closing_notes(const Diff& diff, const Run& head);
// The end of diff_report: those notes, and the verdict.
std::string diff_verdict(const Diff& diff, const Run& head);

// How to accept the run, if that would settle any case. Either path may be empty.
std::string accept_advice(const Diff& diff, const Run& head, const std::filesystem::path& run_file,
                          const std::filesystem::path& baseline);

}  // namespace kg
