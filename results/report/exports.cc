#include "results/report/exports.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <map>

#include "base/json.h"
#include "base/table.h"

namespace kg {
namespace {

constexpr std::size_t kMostMarkdownBytes = 60000;
constexpr std::size_t kMostCellBytes = 400;
constexpr std::size_t kMostNotes = 20;

// In <code>, GitHub makes no mention, link or emoji of it.
std::string markdown_text(std::string_view text) {
  const std::string plain = valid_utf8(printable(text.substr(0, kMostCellBytes)));
  const auto is_word = [&](std::size_t i) {
    return i < plain.size() && std::isalnum(static_cast<unsigned char>(plain[i])) != 0;
  };
  std::string safe;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const char c = plain[i];
    const bool is_markup = std::string_view("\\`*[]<>&|~$@#!").contains(c) ||
                           (c == '_' && !(is_word(i - 1) && is_word(i + 1))) ||
                           (c == ':' && plain.compare(i, 3, "://") == 0) ||
                           (c == '.' && safe.ends_with("www"));
    safe += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return fmt::format("<code>{}{}</code>", safe, text.size() > kMostCellBytes ? "…" : "");
}

std::string csv_text(std::string_view text) {
  const std::string plain = valid_utf8(printable(text));
  // A spreadsheet would run it as a formula.
  const bool is_formula = plain.find_first_of("=+-@") == plain.find_first_not_of(' ') &&
                          plain.find_first_of("=+-@") != std::string::npos;
  std::string safe = is_formula ? "\"'" : "\"";
  for (const char c : plain) safe.append(c == '"' ? 2 : 1, c);
  return safe + '"';
}

std::string csv_number(std::optional<double> number) {
  return number && *number != 0 ? fmt::format("{}", *number) : "";
}

}  // namespace

std::string xml_text(std::string_view text) {
  std::string safe;
  for (const char c : valid_utf8(printable(text))) {
    safe +=
        std::string_view("<>&\"'").contains(c) ? fmt::format("&#{};", int{c}) : std::string(1, c);
    // XML has no U+FFFE or U+FFFF.
    if (safe.ends_with("\xEF\xBF\xBE") || safe.ends_with("\xEF\xBF\xBF")) safe.back() = '\xBD';
  }
  return safe;
}

std::string markdown_summary(const Findings& findings) {
  std::string text = fmt::format("## kernelgate: {}\n\n", findings.headline);
  std::string notes;
  for (std::size_t i = 0;
       i < std::min(findings.notes.size(), kMostNotes) && notes.size() < kMostMarkdownBytes / 4;
       ++i) {
    notes += fmt::format("- {}\n", markdown_text(findings.notes[i]));
  }
  if (!findings.cases.empty()) text += "| Finding | Case | Detail |\n|---|---|---|\n";
  std::size_t shown = 0;
  for (const Finding& finding : findings.cases) {
    const char* bold = finding.outcome == Outcome::pass ? "" : "**";
    const std::string row = fmt::format("| {0}{1}{0} | {2} | {3} |\n", bold, finding.label,
                                        markdown_text(finding.id), markdown_text(finding.detail));
    if (text.size() + row.size() + notes.size() > kMostMarkdownBytes) break;
    text += row;
    ++shown;
  }
  if (shown < findings.cases.size())
    text += fmt::format("\n{} more are not shown.\n", findings.cases.size() - shown);
  return text + '\n' + notes;
}

std::string junit_xml(const Diff& diff) {
  std::string cases;
  std::map<std::string_view, Index> counts;
  const auto add = [&](std::string_view group, std::string_view name, std::string_view element,
                       std::string_view message) {
    ++counts[element];
    cases +=
        fmt::format(R"(    <testcase classname="{}" name="{}">)", xml_text(group), xml_text(name));
    if (!element.empty())
      cases += fmt::format(R"(<{0} message="{1}">{1}</{0}>)", element, xml_text(message));
    cases += "</testcase>\n";
  };
  for (const CaseDiff& compared : diff.cases) {
    const Record& record = compared.record();
    const auto finding = finding_of(compared);
    add(record.is_foreign() ? "benchmark" : record.op + "." + record.variant, compared.id,
        compared.outcome() == Outcome::fail   ? "failure"
        : compared.outcome() != Outcome::pass ? "error"
        : record.accuracy.cases == 0          ? "skipped"
                                              : "",
        finding ? finding->label + ": " + finding->detail : record.reason);
  }
  for (const std::string& gap : diff.incomplete) add("incomplete", gap, "error", gap);
  const std::string totals =
      fmt::format(R"(name="kernelgate" tests="{}" failures="{}" errors="{}" skipped="{}")",
                  diff.cases.size() + diff.incomplete.size(), counts["failure"], counts["error"],
                  counts["skipped"]);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  "
      "</testsuite>\n</testsuites>\n",
      totals, cases);
}

std::string csv_table(const Diff& diff, const Run& head) {
  std::string text =
      "commit,id,op,variant,problem,name,workload,precision,peer,testbed,status,reason,time_ns,"
      "prepare_ns,roofline_ns,"
      "operations,bytes,snr_db,worst_z,accuracy,timing,time_ratio,verdict\r\n";
  for (const CaseDiff& compared : diff.cases) {
    const Record& named = compared.record();
    const Record measured = compared.head != nullptr ? *compared.head : Record{};
    const std::string accuracy(compared.accuracy ? name_of(*compared.accuracy) : "");
    const std::string timing(compared.time ? name_of(compared.time->timing) : "");
    std::vector<std::string> cells;
    for (const std::string& cell : {head.commit, compared.id, named.op, named.variant,
                                    named.problem, named.name, named.workload, named.precision})
      cells.push_back(csv_text(cell));
    cells.insert(
        cells.end(),
        {named.peer ? "true" : "false", csv_text(named.timing.testbed),
         std::string(compared.head != nullptr ? name_of(measured.status) : ""),
         csv_text(measured.reason), csv_number(measured.timing.time_ns),
         csv_number(measured.timing.prepare_ns), csv_number(measured.timing.roofline_ns),
         csv_number(measured.timing.operations), csv_number(measured.timing.bytes),
         csv_number(measured.accuracy.snr_db),
         measured.accuracy.figures.empty() ? "" : fmt::format("{}", measured.worst_z()), accuracy,
         timing, csv_number(compared.time_ratio()), std::string(name_of(compared.outcome()))});
    text += fmt::format("{}\r\n", fmt::join(cells, ","));
  }
  return text;
}

}  // namespace kg
