#include "cli/output.h"

#include <fmt/format.h>

#include "history/site.h"
#include "results/exports.h"
#include "results/file.h"
#include "results/report.h"

namespace kg {

void print(const std::string& text) { fmt::print("{}", text); }

std::filesystem::path baseline_folder(const Arguments& arguments, const Config& config) {
  return arguments.baseline.empty() ? config.baseline : arguments.baseline;
}

void require_writable_outputs(const Arguments& arguments) {
  for (const auto& path :
       {arguments.out, arguments.html, arguments.markdown, arguments.junit, arguments.csv}) {
    if (!path.empty()) require_writable(path);
  }
}

void write_outputs(const Arguments& arguments, const Run& head, const Diff& result) {
  if (!arguments.out.empty() &&
      (!head.records.empty() || head.shard || arguments.command == "merge")) {
    replace_file(arguments.out, run_text(head));
  }
  if (!arguments.markdown.empty())
    replace_file(arguments.markdown, markdown_summary(findings_of(result, head)));
  if (!arguments.junit.empty()) replace_file(arguments.junit, junit_xml(result));
  if (!arguments.csv.empty()) replace_file(arguments.csv, csv_table(result, head));
  if (arguments.html.empty()) return;
  const bool is_comparison = arguments.command == "compare";
  replace_file(
      arguments.html,
      report_page(head, is_comparison ? std::nullopt : std::optional(findings_of(result, head))));
}

Diff report_diff(const Arguments& arguments, const Config& config, const Run& base,
                 const Run& head) {
  Diff result =
      diff(base, head, {arguments.allow_new_variants, config.thresholds, arguments.max_slowdown});
  write_outputs(arguments, head, result);
  print(arguments.json ? diff_json(result) : diff_report(result, head, arguments.verbose));
  return result;
}

}  // namespace kg
