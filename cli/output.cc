#include "cli/output.h"

#include <fmt/format.h>

#include "cli/output_files.h"
#include "history/site.h"
#include "results/report/exports.h"
#include "results/report/report.h"

namespace kg {

void print(const Arguments& arguments, const std::string& text) {
  fmt::print(writes_to_standard_output(arguments) ? stderr : stdout, "{}", text);
}

std::filesystem::path baseline_folder(const Arguments& arguments, const Config& config) {
  return arguments.baseline.empty() ? config.baseline : arguments.baseline;
}

DiffOptions diff_options(const Arguments& arguments, const Config& config) {
  return {.allow_new_variants = arguments.allow_new_variants,
          .thresholds = config.thresholds,
          .max_slowdown = arguments.selection.max_slowdown,
          .allow_shard = arguments.allow_shard,
          .retired = config.retired};
}

void write_outputs(const Arguments& arguments, const Run& head, const Diff& result) {
  if (!arguments.out.empty() &&
      (!head.records.empty() || head.shard || arguments.command == "merge")) {
    write_output(arguments.out, run_text(head));
  }
  if (!arguments.markdown.empty())
    write_output(arguments.markdown, markdown_summary(findings_of(result, head)));
  if (!arguments.junit.empty()) write_output(arguments.junit, junit_xml(result));
  if (!arguments.csv.empty()) write_output(arguments.csv, csv_table(result, head));
  if (arguments.html.empty()) return;
  const bool is_comparison = arguments.command == "compare";
  write_output(
      arguments.html,
      report_page(head, is_comparison ? std::nullopt : std::optional(findings_of(result, head)),
                  Git(read_config(arguments.selection.config).folder())));
}

Diff report_diff(const Arguments& arguments, const Config& config, const Run& base,
                 const Run& head) {
  Diff result = diff(base, head, diff_options(arguments, config));
  write_outputs(arguments, head, result);
  print(arguments, arguments.json ? diff_json(result, head.notes)
                                  : diff_report(result, head, arguments.verbose));
  return result;
}

}  // namespace kg
